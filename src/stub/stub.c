/*
 * itt-top's own static part, behind ittnotify.h. On the first ITT call it loads the collector that
 * the environment names. If it is built with COLLECTOR_FOLDER, it is the standby stub, which
 * otherwise loads the installed collector, in standby.
 */
#include <dlfcn.h>
#include <errno.h>
#include <ittnotify.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "stub/handshake.h"

enum { ALL_GROUPS = -1 };

struct __itt_top_slots __itt_top_slot, __itt_top_empty_slot;
int __itt_top_state = __itt_top_untried;
__itt_domain __itt_top_idle_domain = {.nameA = ""};
__itt_string_handle __itt_top_idle_string = {.strA = ""};

#define NAMED_ENTRY(text, call) \
    {.name = "__itt_" text, .slot = (void **)&__itt_top_slot.call##_fn, .group = ALL_GROUPS},
#define ENTRY(result, call, parameters) NAMED_ENTRY(#call, call)
/* Intel's static part asks for each fsync call by the name of its sync call. */
#define FSYNC_ENTRY(call) NAMED_ENTRY(#call, f##call)

/* clang-format off */
static struct itt_entry entries[] = {
    __ITT_TOP_DISTINCT_CALLS(ENTRY)
    FSYNC_ENTRY(sync_prepare) FSYNC_ENTRY(sync_cancel)
    FSYNC_ENTRY(sync_acquired) FSYNC_ENTRY(sync_releasing)
    {0}
};
/* clang-format on */

static struct itt_global global = {
    .magic = {ITT_MAGIC},
    .major = 3,
    .mutex_initialized = 1,
    .mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
    .entries = entries,
};

static __itt_collection_state load_outcome;
static __itt_error_handler_t *error_handler;

/* The thread that held the mutex does not exist in the child. */
static void reset_mutex_after_fork(void)
{
    global.mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

#define COLLECTOR_FILE "libitt-top-collector.so"

static void *open_installed_collector(void)
{
#ifdef COLLECTOR_FOLDER
    /* A privileged program must not write where its caller's variables tell the collector to. */
    if (getauxval(AT_SECURE))
        return NULL;

    /* pkg-config and CMake put the collector's folder in the run path, wherever it was moved. */
    void *library = dlopen(COLLECTOR_FILE, RTLD_NOW);
    if (!library)
        library = dlopen(COLLECTOR_FOLDER "/" COLLECTOR_FILE, RTLD_NOW);
    /* The program's next dlerror must not report our search. */
    dlerror();
    return library;
#else
    return NULL;
#endif
}

static void report_error(__itt_error_code code, ...)
{
    __itt_error_handler_t *const handler = __atomic_load_n(&error_handler, __ATOMIC_ACQUIRE);
    va_list details;
    va_start(details, code);
    if (handler)
        handler(code, details);
    va_end(details);
}

static void load_collector(void)
{
    /* dlopen runs outside the mutex, which a constructor inside another dlopen may need. */
    const char *const path = secure_getenv(ITT_LIBRARY_VARIABLE);
    const bool has_path = path && *path;
    void *const library = has_path ? dlopen(path, RTLD_NOW) : open_installed_collector();
    itt_init_fn *const init = library ? (itt_init_fn *)dlsym(library, "__itt_api_init") : NULL;

    if (init)
        pthread_atfork(NULL, NULL, reset_mutex_after_fork);
    pthread_mutex_lock(&global.mutex);
    const bool is_first = !global.api_initialized;
    if (is_first) {
        global.library = library;
        if (init)
            init(&global, has_path ? ALL_GROUPS : ITT_TOP_GROUPS_STANDBY);
        global.api_initialized = 1;
        load_outcome = init       ? __itt_collection_init_successful
                       : has_path ? __itt_collection_init_fail
                                  : __itt_collection_collector_absent;
        /* This release pairs with the acquire in __itt_top_ready, and publishes the pointers. */
        __atomic_store_n(&__itt_top_state, init ? __itt_top_on : __itt_top_off, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&global.mutex);
    if (is_first && has_path && !library)
        report_error(__itt_error_no_module, path, dlerror());
}

int __itt_top_start(void)
{
    /* dlopen allocates, and an instrumented allocator would call this function again. */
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

__itt_collection_state __itt_top_collection_state(void)
{
    if (__atomic_load_n(&__itt_top_state, __ATOMIC_ACQUIRE) == __itt_top_untried)
        __itt_top_start();
    /* The state is still untried for a call that is made while this thread loads the collector. */
    return __atomic_load_n(&__itt_top_state, __ATOMIC_ACQUIRE) == __itt_top_untried
               ? __itt_collection_uninitialized
               : load_outcome;
}

__itt_error_handler_t *__itt_top_swap_error_handler(__itt_error_handler_t *handler)
{
    return __atomic_exchange_n(&error_handler, handler, __ATOMIC_ACQ_REL);
}
