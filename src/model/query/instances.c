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
    return (struct instance){process, process_thread(process, slow->thread),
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

/* A firing's duration may come from a histogram, and so be a little too long. */
static bool could_have_fired(void *context, const struct span *span)
{
    const struct trigger *const trigger = context;
    return span->begin_ns <= trigger->worst_ns && !path_is_facet(span->path) &&
           (double)span_duration_ns(span) >=
               (double)trigger->duration_ns * (1 - 2 * PERCENTILE_ERROR) &&
           strcmp(span->path->key.name, trigger->task) == 0;
}

static void find_longest(const struct process *process, struct trigger trigger,
                         struct instance *found)
{
    instance_list list = instances_select(process, &(struct scope){0},
                                          (struct period){trigger_begin_ns(&trigger), TIME_MAX},
                                          could_have_fired, &trigger);
    VEC_EACH (task, &process_now(process)->open) {
        struct span span = open_task_span(task);
        span.origin = task->thread;
        if (task->begin_ns && could_have_fired(&trigger, &span))
            vec_push(&list, (struct instance){process, process_thread(process, task->thread), span,
                                              .is_open = true});
    }
    VEC_EACH (each, &list)
        if (span_duration_ns(&each->span) > span_duration_ns(&found->span))
            *found = *each;
    vec_free(&list);
}

bool instance_of_trigger(const struct session *session, const struct trigger *trigger,
                         struct instance *found)
{
    *found = (struct instance){0};
    VEC_EACH (process, &session->processes)
        if ((*process)->identity.pid == trigger->pid && trigger->task[0])
            find_longest(*process, *trigger, found);
    return found->process != NULL;
}
