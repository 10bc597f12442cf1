/*
 * Reports the ITT calls that the program makes and the collector does not handle, so that an empty
 * screen explains itself.
 *
 * A call with a handler makes the program evaluate its arguments, and some runtimes do much more.
 * So only calls that set up a feature get a listener (a handler that only reports the call), and
 * each stands for its whole feature.
 */
#include "collector/core/api.h"
#include "collector/core/thread_slot.h"
#include "collector/sources/itt/entry_points.h"

/* clang-format off */
#define IGNORED_CALLS(X) \
    X(sync_create) X(sync_rename) X(sync_set_name) X(notify_sync_name) X(task_group) \
    X(relation_add) X(relation_add_ex) X(relation_add_to_current) X(relation_add_to_current_ex) \
    X(frame_create) X(mark_create) X(histogram_create) X(heap_function_create) \
    X(track_group_create) X(track_create) X(pt_region_create) X(model_site_begin) \
    X(model_site_beginA) X(model_site_beginAL) X(module_load) X(module_load_with_sections) \
    X(bind_context_metadata_to_counter) X(av_save)
/* clang-format on */

#define LISTENER(call)                   \
    static uintptr_t listen_##call(void) \
    {                                    \
        report_ignored_call(#call);      \
        return 0;                        \
    }
#define LISTENER_ENTRY(call) {#call, (void *)listen_##call},
#define LISTED(call) ", " PREFIX #call

IGNORED_CALLS(LISTENER)

const struct call_handler ignored_call_handlers[] = {IGNORED_CALLS(LISTENER_ENTRY){0}};

_Static_assert(sizeof ignored_call_handlers <= 64 * sizeof *ignored_call_handlers,
               "each has a bit");

static void publish(uint64_t calls)
{
    char list[sizeof(IGNORED_CALLS(LISTED))] = "", *end = list;
    for (int i = 0; ignored_call_handlers[i].name; i++)
        if (calls >> i & 1)
            end = stpcpy(stpcpy(end, end == list ? PREFIX : ", " PREFIX),
                         ignored_call_handlers[i].name);
    seg_store(collector_state->header->ignored_calls, name_publish(name_of_text(list)));
}

void report_ignored_call(const char *name)
{
    uint64_t bit = 1;
    for (const struct call_handler *listener = ignored_call_handlers;
         strcmp(listener->name, name) != 0; listener++)
        bit <<= 1;
    struct api_call call;
    if (seg_load_relaxed(collector_state->ignored_calls) & bit || !call_enter(&call))
        return;
    if (process_open() && lock_take(&collector_state->setup_lock)) {
        if (!(atomic_fetch_or(&collector_state->ignored_calls, bit) & bit)) {
            publish(collector_state->ignored_calls);
            collector_warn(WARNING_IGNORED_CALLS);
        }
        lock_release(&collector_state->setup_lock);
    }
    call_leave(&call);
}
