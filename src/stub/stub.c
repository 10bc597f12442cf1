/* The static part behind ittnotify.h: on the first call it loads the collector, if one is named. */
#include <dlfcn.h>
#include <errno.h>
#include <ittnotify.h>
#include <stdbool.h>
#include <stdlib.h>

#include "stub/handshake.h"

enum { ALL_GROUPS = -1 };

struct __itt_top_slots __itt_top_slot;
int __itt_top_state = __itt_top_untried;
__itt_domain __itt_top_idle_domain = {.nameA = ""};
__itt_string_handle __itt_top_idle_string = {.strA = ""};

#define ENTRY(result, call, parameters) \
    {.name = "__itt_" #call, .slot = (void **)&__itt_top_slot.call##_fn, .group = ALL_GROUPS},
static struct itt_entry entries[] = {__ITT_TOP_CALLS(ENTRY) __ITT_TOP_IDLE_CALLS(ENTRY){0}};

static struct itt_global global = {
    .magic = ITT_MAGIC,
    .major = 3,
    .mutex_initialized = 1,
    .mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
    .entries = entries,
};

/* The thread that held the mutex does not exist in the child. */
static void release_after_fork(void)
{
    global.mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static void load_collector(void)
{
    /* Loading comes before the mutex, which a constructor inside another dlopen may want. */
    const char *const path = secure_getenv(ITT_LIBRARY_VARIABLE);
    void *const library = path && *path ? dlopen(path, RTLD_NOW) : NULL;
    itt_init_fn *const init = library ? (itt_init_fn *)dlsym(library, "__itt_api_init") : NULL;

    if (init)
        pthread_atfork(NULL, NULL, release_after_fork);
    pthread_mutex_lock(&global.mutex);
    if (!global.api_initialized) {
        global.library = library;
        if (init)
            init(&global, ALL_GROUPS);
        global.api_initialized = 1;
        /* Release: a caller that sees the state (acquire in __itt_top_ready) sees the slots. */
        __atomic_store_n(&__itt_top_state, init ? __itt_top_on : __itt_top_off, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&global.mutex);
}

int __itt_top_start(void)
{
    /* dlopen allocates, and the allocator may be instrumented. */
    static _Thread_local volatile bool starting;
    if (starting)
        return 0;

    const int saved_errno = errno;
    starting = true;
    load_collector();
    starting = false;
    errno = saved_errno;
    return __atomic_load_n(&__itt_top_state, __ATOMIC_ACQUIRE) == __itt_top_on;
}
