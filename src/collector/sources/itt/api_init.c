/*
 * The handshake with ITT. Each instrumented library has its own copy of ITT's static part, with a
 * table of function pointers. On first use that part loads the collector and calls __itt_api_init,
 * which fills the table with our handlers. This is the place to start reading the ITT source.
 */
#include "collector/core/api.h"
#include "collector/core/loaded_modules.h"
#include "collector/core/thread_slot.h"
#include "collector/sources/itt/entry_points.h"

#define HANDLER(result, call, parameters) {#call, (void *)call_##call},

enum { ALL_GROUPS = -1 };

static const struct call_handler general[] = {{"thr_ignore", (void *)call_thread_ignore},
                                              COLLECTOR_CALLS(HANDLER){0}};
static const struct call_handler fast[] = {{"task_begin", (void *)fast_task_begin},
                                           {"task_begin_fn", (void *)fast_task_begin_fn},
                                           {"task_begin_ex", (void *)fast_task_begin_ex},
                                           {"task_end", (void *)fast_task_end},
                                           {"task_end_ex", (void *)fast_task_end_ex},
                                           {"metadata_str_add", (void *)fast_metadata_str_add},
                                           {0}};
static const struct call_handler for_standby[] = {
    {"task_begin", (void *)standby_task_begin},
    {"task_end", (void *)standby_task_end},
    {"task_begin_overlapped", (void *)standby_task_begin_overlapped},
    {"task_end_overlapped", (void *)standby_task_end_overlapped},
    {"metadata_add", (void *)standby_metadata_add},
    {"metadata_str_add", (void *)standby_metadata_str_add},
    {0}};
/* The first six are the names that ITT's older interface has for the same calls. */
static const struct call_handler for_locks[] = {
    {"sync_set_name", (void *)call_sync_create},
    {"notify_sync_name", (void *)call_sync_create},
    {"notify_sync_prepare", (void *)call_sync_prepare},
    {"notify_sync_cancel", (void *)call_sync_cancel},
    {"notify_sync_acquired", (void *)call_sync_acquired},
    {"notify_sync_releasing", (void *)call_sync_releasing},
    COLLECTOR_SYNC_CALLS(HANDLER){0}};

static void *find_handler(const struct call_handler *handler, const char *name)
{
    while (handler->name && (name[0] != handler->name[0] || strcmp(name, handler->name) != 0))
        handler++;
    return handler->function;
}

/* `name` lacks "__itt_". `early` is from early_calls_for. Null if the call gets no handler. */
static void *handler_for(const char *name, const struct call_handler *early, bool is_runtime)
{
    void *function = early ? find_handler(early, name) : NULL;
    if (!function && tls_is_static())
        function = find_handler(process_has_been_in_standby ? for_standby : fast, name);
    if (!function)
        function = find_handler(general, name);
    if (!function && settings.locks)
        function = find_handler(for_locks, name);
    /*
     * Unsupported calls get a handler that reports them, except in the runtimes of OpenMP and
     * oneTBB. Both make such calls themselves, and OpenMP announces all its barriers once
     * sync_create has a handler. So these two get only sync_rename, by which a program names a
     * oneTBB mutex.
     */
    if (!function && (!is_runtime || strcmp(name, "sync_rename") == 0))
        function = find_handler(ignored_call_handlers, name);
    return function;
}

__attribute__((visibility("default"))) itt_init_fn __itt_api_init;

/* The static part may be unloaded without notice, so `global` is used only while it is calling. */
void __itt_api_init(struct itt_global *global, int groups)
{
    if (!global || memcmp(global->magic, (unsigned char[]){ITT_MAGIC}, sizeof global->magic) != 0)
        return;

    process_join(groups == ITT_TOP_GROUPS_STANDBY);
    struct local_state *const local = local_get();
    if (local && !local->busy)
        local->handshake_ticks = ticks_now();
    const struct call_handler *const early = collector_state ? early_calls_for(global) : NULL;
    /* Detects oneTBB, which alone asks for only some groups of calls, and LLVM's OpenMP. */
    const bool is_runtime = (groups != ALL_GROUPS && groups != ITT_TOP_GROUPS_STANDBY) ||
                            module_has_symbol(global, "__kmp_itt_init_ittlib");
    for (const struct itt_entry *entry = global->entries; entry->name; entry++) {
        void *const function = collector_state && strncmp(entry->name, PREFIX, strlen(PREFIX)) == 0
                                   ? handler_for(entry->name + strlen(PREFIX), early, is_runtime)
                                   : NULL;
        __atomic_store_n(entry->slot, function ? function : entry->null_fn, __ATOMIC_RELEASE);
    }
}
