#include "model/query/relatives.h"

enum { MAX_GENERATIONS = 16 };

typedef VEC(struct span) span_list;

static span_list spans_with_ids(const struct process *process)
{
    span_list list = {0};
    MAP_EACH (const struct thread, thread, &process->threads)
        for (int tier = 0; tier < TIERS; tier++)
            VEC_EACH (span, &thread->tracks[tier].spans)
                if (span->id)
                    vec_push(&list, *span);
    VEC_EACH (task, &process_now(process)->open)
        if (task->id)
            vec_push(&list, open_task_span(task));
    return list;
}

/* Ids recur, so a parent is the last span with its id that began before the child. */
static const struct span *parent_of(const span_list *spans, const struct span *child)
{
    const struct span *parent = NULL;
    VEC_EACH (span, spans)
        if (span->id == child->parent_id && span->begin_ns <= child->begin_ns &&
            (!parent || span->begin_ns > parent->begin_ns))
            parent = span;
    return parent;
}

/* An id belongs to a span from its begin until another span reuses the id. */
static void add_member(struct relatives *relatives, const span_list *spans,
                       const struct span *member)
{
    struct period *const period = MAP_GET(struct period, &relatives->periods, member->id);
    *period = (struct period){member->begin_ns - 1, TIME_MAX};
    VEC_EACH (span, spans)
        if (span->id == member->id && span->begin_ns > member->begin_ns)
            period->to_ns = MIN(period->to_ns, span->begin_ns - 1);
}

static bool has_id(const struct relatives *relatives, uint32_t id, int64_t time_ns)
{
    const struct period *const period = MAP_FIND(struct period, &relatives->periods, id);
    return period && period_has(*period, time_ns);
}

void relatives_find(struct relatives *relatives, const struct process *process,
                    const struct span *span)
{
    enum { MAX_MEMBERS = 1000 };
    *relatives = (struct relatives){.process = process};
    if (!span->id && !span->parent_id)
        return;
    span_list spans = spans_with_ids(process);
    const struct span *top = span;
    for (int i = 0; i < MAX_GENERATIONS && parent_of(&spans, top); i++)
        top = parent_of(&spans, top);
    if (top->id)
        add_member(relatives, &spans, top);
    /* Its parent is no longer held, or was never a task, but its siblings can still be found. */
    if (top->parent_id && !parent_of(&spans, top))
        add_member(relatives, &spans, &(struct span){.id = top->parent_id});

    /* With parents before their children, one pass finds nearly all. */
    vec_sort_by(each, &spans, each->begin_ns);
    for (size_t before = 0; before != map_count(&relatives->periods);) {
        before = map_count(&relatives->periods);
        VEC_EACH (each, &spans)
            if (map_count(&relatives->periods) < MAX_MEMBERS &&
                has_id(relatives, each->parent_id, each->begin_ns) &&
                !MAP_FIND(void, &relatives->periods, each->id))
                add_member(relatives, &spans, each);
    }
    vec_free(&spans);
}

bool relatives_include(const struct relatives *relatives, const struct process *process,
                       const struct span *span)
{
    return process == relatives->process && (has_id(relatives, span->id, span->begin_ns) ||
                                             has_id(relatives, span->parent_id, span->begin_ns));
}

void relatives_free(struct relatives *relatives)
{
    map_free(&relatives->periods);
}
