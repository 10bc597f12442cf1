#include "collector/calls/runtimes/ignored.h"

#include <string.h>

#include "collector/calls/call.h"
#include "collector/core/modules.h"
#include "collector/core/process.h"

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
    seg_store(live->header->ignored_calls, name_publish(name_of_text(list)));
}

void ignored_note(enum ignored_call ignored)
{
    const uint64_t bit = UINT64_C(1) << ignored;
    struct call call;
    if (seg_own(live->ignored_calls) & bit || !call_enter(&call))
        return;
    if (process_open() && lock_take(&live->setup_lock)) {
        if (!(atomic_fetch_or(&live->ignored_calls, bit) & bit)) {
            publish(live->ignored_calls);
            live_warn(WARNING_IGNORED_CALLS);
        }
        lock_release(&live->setup_lock);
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
