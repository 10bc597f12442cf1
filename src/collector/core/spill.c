#include "collector/core/spill.h"

/*
 * Each ancestor costs a pass over the spans, and thousands of async tasks can be open. So only the
 * oldest of those get a pass, being the likeliest to be slow. The rest are marked as incomplete.
 */
enum { MAX_ASYNC_ANCESTORS = 48 };

struct ancestor_search {
    struct spill *spill;
    const struct evicted_spans *evicted;
    struct span_summary summary;
    struct span_copy async[MAX_ASYNC_ANCESTORS + 1]; /* oldest first */
    size_t async_count;
};

static void save_for(void *context, const struct span_copy *task)
{
    struct ancestor_search *const search = context;
    if (descent_is_possible(task, &search->summary))
        child_buffers_save(&search->spill->buffers, search->spill->writer.slot, task,
                           search->evicted, &search->summary);
}

static void consider_open(void *context, const struct span_copy *task)
{
    struct ancestor_search *const search = context;
    if (!(task->what & SEG_WHAT_ASYNC)) {
        save_for(search, task);
    } else if (descent_is_possible(task, &search->summary)) {
        size_t at = search->async_count++;
        for (; at > 0 && search->async[at - 1].start > task->start; at--)
            search->async[at] = search->async[at - 1];
        search->async[at] = *task;
        if (search->async_count > MAX_ASYNC_ANCESTORS)
            slow_note_loss(search->async[--search->async_count].start);
    }
}

static void set_found(void *found, const struct span_copy *task)
{
    (void)task;
    *(bool *)found = true;
}

static uint64_t end_of(const struct seg_span *span)
{
    return seg_load_relaxed(span->start) + seg_load_relaxed(span->duration);
}

void spill_spans(struct spill *spill, const struct evicted_spans *evicted)
{
    /* Ordinary spans are in order of their ends, and descend only from this thread's tasks. */
    const struct seg_span *const spans = evicted->spans;
    const uint64_t first_end = end_of(spans), last_end = end_of(&spans[evicted->count - 1]);
    bool may_have_ancestor =
        spill->has_linked_or_given || spill->writer.retained_until >= first_end;
    if (!may_have_ancestor)
        open_list_visit(spill->stack, last_end, set_found, &may_have_ancestor);
    if (!may_have_ancestor)
        return;

    /* No initializer, because zeroing the array would be wasted work. */
    struct ancestor_search search;
    search.spill = spill;
    search.evicted = evicted;
    search.async_count = 0;
    struct span_summary *const summary = &search.summary;
    /* For a flood of short nested tasks, the first and the last span give the summary. */
    if (evicted->tier == 0 && !spill->has_linked_or_given && !spill->has_async)
        *summary = (struct span_summary){first_end - (1U << TIER_FIRST_LOG2), last_end,
                                         .stack = seg_load_relaxed(spans->what) >> 32 << 32};
    else
        descent_summarize(summary, spans, evicted->links, evicted->count);

    /* Open tasks come first, because a task is retained before it stops being open. */
    if (summary->has_links) {
        slow_note_evicted_links(summary);
        open_lists_visit(summary->last_end, consider_open, &search);
    } else {
        open_list_visit(spill->stack, summary->last_end, save_for, &search);
    }
    for (size_t i = 0; i < search.async_count; i++)
        save_for(&search, &search.async[i]);
    slow_visit(spill->has_linked_or_given ? 0 : summary->first_start, save_for, &search);
}
