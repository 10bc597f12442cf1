/* The handshake: each static part in the process calls it to have its slots filled. */
#include <string.h>

#include "collector/base/collector_state.h"
#include "collector/base/stamp.h"
#include "collector/core/api_call.h"
#include "collector/core/lifecycle.h"
#include "collector/sources/itt/early_handles.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/ignored_calls.h"
#include "collector/sources/itt/runtimes/flow_graphs.h"
#include "collector/sources/itt/standby.h"
#include "stub/handshake.h"

#define PREFIX "__itt_"
#define HANDLER(result, call, parameters) {#call, (void *)call_##call},

struct handler {
    const char *name;
    void *function;
};

/* The first handler of a name is the one that is installed. */
static const struct handler general[] = {{"region_begin", (void *)graphs_region_begin},
                                         COLLECTOR_CALLS(HANDLER){0}};
/* ITT's older interface has the same calls under other names. */
static const struct handler for_locks[] = {{"sync_set_name", (void *)call_sync_create},
                                           {"notify_sync_name", (void *)call_sync_create},
                                           {"notify_sync_prepare", (void *)call_sync_prepare},
                                           {"notify_sync_cancel", (void *)call_sync_cancel},
                                           {"notify_sync_acquired", (void *)call_sync_acquired},
                                           {"notify_sync_releasing", (void *)call_sync_releasing},
                                           COLLECTOR_SYNC_CALLS(HANDLER){0}};
static const struct handler fast[] = {{"task_begin", (void *)fast_task_begin},
                                      {"task_end", (void *)fast_task_end},
                                      {"task_begin_overlapped", (void *)fast_task_begin_overlapped},
                                      {"task_end_overlapped", (void *)fast_task_end_overlapped},
                                      {0}};

static const struct handler for_standby[] = {
    {"task_begin", (void *)standby_task_begin},
    {"task_end", (void *)standby_task_end},
    {"task_begin_overlapped", (void *)standby_task_begin_overlapped},
    {"task_end_overlapped", (void *)standby_task_end_overlapped},
    {"metadata_add", (void *)standby_metadata_add},
    {"metadata_str_add", (void *)standby_metadata_str_add},
    {0}};

/* Once a thread may have skipped tasks, the calls of every static part must allow for them. */
static _Atomic bool has_stood_by;

static void *find_handler(const struct handler *handler, const char *name)
{
    while (handler->name && (name[0] != handler->name[0] || strcmp(name, handler->name) != 0))
        handler++;
    return handler->function;
}

static void *handler_for(const struct itt_entry *entry, const struct early_calls *early,
                         bool is_runtime)
{
    if (strncmp(entry->name, PREFIX, strlen(PREFIX)) != 0)
        return entry->null_fn;

    const char *const name = entry->name + strlen(PREFIX);
    if (early && strcmp(name, "domain_create") == 0)
        return (void *)early->domain_create;
    if (early && strcmp(name, "string_handle_create") == 0)
        return (void *)early->string_handle_create;

    void *function = has_stood_by && local_offset ? find_handler(for_standby, name) : NULL;
    if (!function && fast_path_is_usable())
        function = find_handler(fast, name);
    if (!function)
        function = find_handler(general, name);
    if (!function && settings.locks)
        function = find_handler(for_locks, name);
    if (!function)
        function = ignored_listener(name, is_runtime);
    return function ? function : entry->null_fn;
}

__attribute__((visibility("default"))) itt_init_fn __itt_api_init;

/* The static part may be unloaded without notice, so `global` is used only while it is calling. */
void __itt_api_init(struct itt_global *global, int groups)
{
    if (!global || memcmp(global->magic, ITT_MAGIC, sizeof global->magic) != 0)
        return;

    if (process_choose_standby(groups == ITT_TOP_GROUPS_STANDBY))
        has_stood_by = true;
    struct api_call call;
    if (call_enter(&call)) {
        process_open();
        call.local->handshake_ticks = ticks_now();
        call_leave(&call);
    }
    const bool usable = collector != NULL;
    const struct early_calls *const early = usable ? early_calls_for(global) : NULL;
    const bool is_runtime = ignored_is_runtime(global, groups);
    for (const struct itt_entry *entry = global->entries; entry->name; entry++)
        __atomic_store_n(entry->slot,
                         usable ? handler_for(entry, early, is_runtime) : entry->null_fn,
                         __ATOMIC_RELEASE);
}
