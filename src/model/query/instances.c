#include "model/query/instances.h"

/* Two polls may turn the same clock reading into times that differ by this much. */
enum { CONVERSION_ERROR_NS = 20000 };

static bool is_same_instance(const struct slow_instance *slow, const struct span *span)
{
    return slow->path->merged == span->path->merged &&
           llabs(slow->begin_ns - span->begin_ns) <= CONVERSION_ERROR_NS &&
           llabs(slow->end_ns - span->end_ns) <= CONVERSION_ERROR_NS;
}

struct instance instance_of_slow(const struct process *process, const struct slow_instance *slow)
{
    return (struct instance){
        process, process_thread(process, slow->thread),
        (struct span){slow->path, slow->begin_ns, slow->end_ns, slow->metadata,
                      .origin = slow->thread},
        .slow = slow};
}

struct instance instance_of_span(const struct process *process, uint32_t thread, struct span span)
{
    MAP_EACH (const struct slow_instance, slow, &process->slow.by_id)
        if (is_same_instance(slow, &span) &&
            (slow->thread == thread || !path_kind(span.path)->nests))
            return instance_of_slow(process, slow);
    span.origin = thread;
    return (struct instance){process, process_thread(process, thread), .span = span};
}

/* The first `count` instances of the list are the retained ones, in order of their ends. */
static bool is_retained(const instance_list *list, size_t count, const struct span *span)
{
    const instance_list retained = {list->items, count, 0};
    size_t i = vec_partition_point(each, &retained,
                                   each->span.end_ns < span->end_ns - CONVERSION_ERROR_NS);
    for (; i < count && list->items[i].span.end_ns <= span->end_ns + CONVERSION_ERROR_NS; i++)
        if (is_same_instance(list->items[i].slow, span))
            return true;
    return false;
}

instance_list instances_select(const struct process *process, const struct scope *scope,
                               struct period times, instance_filter *is_wanted, void *context)
{
    instance_list list = {0};
    MAP_EACH (const struct slow_instance, slow, &process->slow.by_id) {
        const struct instance instance = instance_of_slow(process, slow);
        if (period_has(times, slow->end_ns) && scope_has_thread_id(scope, process, slow->thread) &&
            is_wanted(context, &instance.span))
            vec_push(&list, instance);
    }
    vec_sort_by(each, &list, each->span.end_ns);

    const size_t retained = list.count;
    SCOPE_EACH_THREAD (thread, scope, process)
        for (const struct track *track = thread->tracks; track < thread->tracks + TIERS; track++)
            for (size_t i = track_first_ending_from(track, MAX(times.from_ns, 0));
                 i < track->spans.count; i++) {
                const struct span *const span = &track->spans.items[i];
                if (period_has(times, span->end_ns) && is_wanted(context, span) &&
                    !is_retained(&list, retained, span))
                    vec_push(&list, (struct instance){process, thread, .span = *span})
                        ->span.origin = thread->state.id;
            }
    return list;
}

struct longest_search {
    const char *name;
    int64_t latest_begin_ns;
};

static bool is_searched(void *context, const struct span *span)
{
    const struct longest_search *const search = context;
    return span->begin_ns <= search->latest_begin_ns && !path_is_facet(span->path) &&
           strcmp(span->path->key.name, search->name) == 0;
}

bool instance_find(const struct process *process, const char *name, struct period times,
                   struct instance *found)
{
    struct longest_search search = {name, times.to_ns};
    instance_list list = instances_select(process, &(struct scope){0},
                                          (struct period){times.from_ns, TIME_MAX}, is_searched,
                                          &search);
    VEC_EACH (task, &process_now(process)->open) {
        struct span span = open_task_span(task);
        span.origin = task->thread;
        if (task->begin_ns && is_searched(&search, &span))
            vec_push(&list, (struct instance){process, process_thread(process, task->thread), span,
                                              .is_open = true});
    }
    *found = (struct instance){0};
    VEC_EACH (each, &list)
        if (span_duration_ns(&each->span) >= span_duration_ns(&found->span))
            *found = *each;
    vec_free(&list);
    return found->process != NULL;
}
