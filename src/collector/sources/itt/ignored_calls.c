#include "collector/sources/itt/ignored_calls.h"

#include <string.h>

#include "collector/core/api_call.h"
#include "collector/core/lifecycle.h"
#include "collector/core/loaded_modules.h"

#define PREFIX "__itt_"
#define SEPARATOR ", "

#define LISTENER(call)                   \
    static uintptr_t listen_##call(void) \
    {                                    \
        ignored_note(IGNORED_##call);    \
        return 0;                        \
    }
#define LISTENER_ENTRY(call) {#call, listen_##call},
#define LISTED(call) SEPARATOR PREFIX #call

enum { ALL_GROUPS = -1 };

IGNORED_CALLS(LISTENER)

static const struct {
    const char *name;
    uintptr_t (*function)(void);
} listeners[] = {IGNORED_CALLS(LISTENER_ENTRY)};

_Static_assert(IGNORED_CALL_COUNT <= 64, "each has a bit in one word");

static void publish(uint64_t calls)
{
    char list[sizeof(IGNORED_CALLS(LISTED))], *end = list;
    *end = '\0';
    for (int i = 0; i < IGNORED_CALL_COUNT; i++)
        if (calls >> i & 1)
            end = stpcpy(stpcpy(end, end == list ? PREFIX : SEPARATOR PREFIX), listeners[i].name);
    seg_store(collector->header->ignored_calls, name_publish(name_of_text(list)));
}

void ignored_note(enum ignored_call ignored)
{
    const uint64_t bit = UINT64_C(1) << ignored;
    struct api_call call;
    if (seg_load_relaxed(collector->ignored_calls) & bit || !call_enter(&call))
        return;
    if (process_open() && lock_take(&collector->setup_lock)) {
        if (!(atomic_fetch_or(&collector->ignored_calls, bit) & bit)) {
            publish(collector->ignored_calls);
            collector_warn(WARNING_IGNORED_CALLS);
        }
        lock_release(&collector->setup_lock);
    }
    call_leave(&call);
}

static bool is_in_openmp(const void *address)
{
    return module_has_symbol(address, "__kmp_itt_init_ittlib");
}

/* oneTBB is the one client that asks for some groups of calls only. */
bool ignored_is_runtime(struct itt_global *global, int groups)
{
    return (groups != ALL_GROUPS && groups != ITT_TOP_GROUPS_STANDBY) || is_in_openmp(global);
}

void *ignored_listener(const char *name, bool is_runtime)
{
    for (int i = 0; i < IGNORED_CALL_COUNT; i++)
        if (name[0] == listeners[i].name[0] && strcmp(name, listeners[i].name) == 0)
            return is_runtime && i != IGNORED_sync_rename ? NULL : (void *)listeners[i].function;
    return NULL;
}
