#include "segment/descent.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15) /* the multiplier of Fibonacci hashing */
/* Two spans can be nested only if these bits of their `what` are equal. */
#define STACK_BITS (UINT64_MAX << 32 | SEG_WHAT_ASYNC | SEG_WHAT_USER_CLOCK)
#define TRACE_TIME_MASK (UINT64_MAX >> TRACE_TIME_SHIFT)

/* An orphan that begins this long (about a second) after a task has ended is not its child. */
#define ORPHAN_GRACE_TICKS (UINT64_C(1) << 31)

uint64_t descent_task_key(const struct span_copy *task)
{
    /* An async task changes its node if another thread ends it, so its id is used instead. */
    const uint64_t which =
        task->what & SEG_WHAT_ASYNC ? links_id(task->links) : seg_untag(task->what);
    return (task->start + (task->what >> 32 << 32 | which) * GOLDEN_RATIO) | UINT64_C(1) << 63;
}

static bool may_contain_tasks(const struct span_copy *task)
{
    return !(task->what & SEG_WHAT_ASYNC) && !task->is_leaf;
}

bool descent_is_nested(const struct span_copy *task, const struct span_copy *span)
{
    /* A node lies after its parent in the segment, which orders tasks that have the same times. */
    const uint64_t offset = span->start - task->start;
    return may_contain_tasks(task) && !((span->what ^ task->what) & STACK_BITS) &&
           offset <= task->duration && span->duration <= task->duration - offset &&
           (span->duration < task->duration || seg_untag(span->what) > seg_untag(task->what));
}

bool descent_is_by_trace(const struct span_copy *task, const struct span_copy *span)
{
    const uint64_t own = trace_id_for_children(task->start, task->what, 0);
    const uint64_t trace_id = span->links.trace_id;
    const bool is_same_stack = !((trace_id ^ own) << (64 - TRACE_TIME_SHIFT));
    if (trace_id == own)
        return true;
    if (!may_contain_tasks(task) || !is_same_stack)
        return false;
    /* A trace id has only the low bits of the root's start. The span's start supplies the rest. */
    const int64_t age = (int64_t)((span->start << TRACE_TIME_SHIFT) -
                                  (trace_id >> TRACE_TIME_SHIFT << TRACE_TIME_SHIFT)) /
                        (1 << TRACE_TIME_SHIFT);
    return span->start - (uint64_t)age - task->start <= task->duration;
}

enum descent descent_of(const struct span_copy *task, const struct span_copy *span)
{
    if (descent_is_nested(task, span))
        return DESCENT_YES;
    const uint64_t trace_id = span->links.trace_id, offset = span->start - task->start;
    if (!trace_id || (offset == 0 && descent_task_key(span) == descent_task_key(task)))
        return DESCENT_NO;

    const uint32_t id = links_id(task->links);
    bool names_task;
    if (trace_id == task->links.trace_id)
        names_task = links_nearest_parent_id(span->links) == id && span->start >= task->start;
    else if ((trace_id & TRACE_TYPE_MASK) == TRACE_ORPHAN)
        names_task =
            trace_id == trace_id_of_orphan(id) && offset <= task->duration + ORPHAN_GRACE_TICKS;
    else
        return descent_is_by_trace(task, span) ? DESCENT_YES : DESCENT_NO;
    return !names_task ? DESCENT_NO : offset <= task->duration ? DESCENT_YES : DESCENT_UNSURE;
}

static unsigned filter_bit(uint64_t trace_id)
{
    return (unsigned)((trace_id ^ trace_id >> TRACE_TIME_SHIFT) * GOLDEN_RATIO >>
                      (64 - TRACE_FILTER_LOG2));
}

static void add_trace(struct span_summary *summary, uint64_t trace_id)
{
    summary->trace_filter[filter_bit(trace_id) / 64] |= UINT64_C(1) << filter_bit(trace_id) % 64;
    summary->has_links = true;
    if ((trace_id & TRACE_TYPE_MASK) == TRACE_ORPHAN) {
        summary->orphan_buckets |= UINT64_C(1) << orphan_bucket(trace_id);
        return;
    }
    const uint64_t root = trace_id >> TRACE_TIME_SHIFT;
    summary->first_root = root < summary->first_root ? root : summary->first_root;
    summary->last_root = root > summary->last_root ? root : summary->last_root;
}

void descent_summarize(struct span_summary *summary, const struct seg_span *spans,
                       const struct seg_links *links, size_t count)
{
    *summary = (struct span_summary){.first_root = UINT64_MAX};
    const uint64_t stack = seg_load_relaxed(spans->what) & STACK_BITS;
    uint64_t first_start = UINT64_MAX, last_end = 0, differences = 0, trace_id = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t start = seg_load_relaxed(spans[i].start),
                       end = start + seg_load_relaxed(spans[i].duration);
        const uint64_t what = seg_load_relaxed(spans[i].what);
        first_start = start < first_start ? start : first_start;
        last_end = end > last_end ? end : last_end;
        differences |= what ^ stack;
        if (what & SEG_SPAN_HAS_LINKS && seg_load_relaxed(links[i].trace_id) != trace_id) {
            trace_id = seg_load_relaxed(links[i].trace_id);
            if (trace_id)
                add_trace(summary, trace_id);
        }
    }
    summary->first_start = first_start;
    summary->last_end = last_end;
    summary->stack = differences & STACK_BITS ? 0 : stack;
}

static bool may_have_trace(const struct span_summary *summary, uint64_t trace_id)
{
    const uint64_t root = trace_id >> TRACE_TIME_SHIFT;
    const bool is_in_range = (trace_id & TRACE_TYPE_MASK) == TRACE_ORPHAN
                                 ? summary->orphan_buckets != 0
                                 : root >= summary->first_root && root <= summary->last_root;
    return is_in_range &&
           summary->trace_filter[filter_bit(trace_id) / 64] >> filter_bit(trace_id) % 64 & 1;
}

bool descent_may_have_orphans(const struct span_copy *task, const struct span_summary *summary)
{
    const uint32_t id = links_id(task->links);
    return id && summary->first_start <= task->start + task->duration + ORPHAN_GRACE_TICKS &&
           may_have_trace(summary, trace_id_of_orphan(id));
}

bool descent_is_possible(const struct span_copy *task, const struct span_summary *summary)
{
    const bool may_share_stack = !summary->stack || summary->stack == (task->what & STACK_BITS);
    if (may_contain_tasks(task) && may_share_stack && task->start <= summary->last_end &&
        task->start + task->duration >= summary->first_start)
        return true;
    if (!summary->has_links)
        return false;

    const uint64_t trace_id = task->links.trace_id;
    if (descent_may_have_orphans(task, summary) ||
        (links_id(task->links) && trace_id && may_have_trace(summary, trace_id)))
        return true;
    if (!may_contain_tasks(task))
        return may_have_trace(summary, trace_id_for_children(task->start, task->what, 0));
    /* The task overlaps the range of the roots if either of the two begins within the other. */
    const uint64_t start = task->start & TRACE_TIME_MASK;
    return summary->first_root <= summary->last_root &&
           (((summary->first_root - start) & TRACE_TIME_MASK) <= task->duration ||
            (start >= summary->first_root && start <= summary->last_root));
}

bool descent_is_certain(const struct span_copy *task, const struct span_summary *summary)
{
    return may_contain_tasks(task) && summary->stack == (task->what & STACK_BITS) &&
           task->start < summary->first_start && summary->last_end - task->start <= task->duration;
}
