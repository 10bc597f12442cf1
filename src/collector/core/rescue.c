#include "collector/core/rescue.h"

/*
 * Each task that is looked for costs a pass over the spans, so there is a limit. It is reached only
 * if tasks by the thousand stay open while rings turn over. The oldest are then served.
 */
enum { MAX_WANTED = 48 };

struct search {
    struct rescue *rescue;
    const struct leaving *leaving;
    struct kin_summary summary;
    struct span_copy wanted[MAX_WANTED];
    size_t count, youngest;
};

static void save_for(void *context, const struct span_copy *task)
{
    struct search *const search = context;
    if (kin_may_descend(task, &search->summary))
        sheaves_save(&search->rescue->sheaves, &search->rescue->keeper, task, search->leaving,
                     &search->summary);
}

static void find_youngest(struct search *search)
{
    for (size_t i = 0; i < search->count; i++)
        if (search->wanted[i].start > search->wanted[search->youngest].start)
            search->youngest = i;
}

static void consider_open(void *context, const struct span_copy *task)
{
    struct search *const search = context;
    if (!(task->what & SEG_WHAT_ASYNC)) {
        save_for(search, task);
        return;
    }
    if (!kin_may_descend(task, &search->summary))
        return;
    if (search->count < MAX_WANTED) {
        search->wanted[search->count++] = *task;
    } else if (task->start < search->wanted[search->youngest].start) {
        slow_note_loss(search->wanted[search->youngest].start);
        search->wanted[search->youngest] = *task;
    } else {
        slow_note_loss(task->start);
        return;
    }
    find_youngest(search);
}

static void note_open(void *found, const struct span_copy *task)
{
    (void)task;
    *(bool *)found = true;
}

static uint64_t end_of(const struct seg_span *span)
{
    return seg_own(span->start) + seg_own(span->duration);
}

/* A flood of plain short tasks is known well enough from its first and last spans. */
static void summarize(struct kin_summary *summary, const struct rescue *rescue,
                      const struct leaving *leaving)
{
    const struct seg_span *const spans = leaving->spans;
    if (leaving->tier > 0 || rescue->has_unusual || rescue->has_loose) {
        kin_summarize(summary, spans, leaving->kins, leaving->count);
        return;
    }
    *summary = (struct kin_summary){.first_start = end_of(spans) - (1U << TIER_FIRST_LOG2),
                                    .last_end = end_of(&spans[leaving->count - 1]),
                                    .lane = seg_own(spans->what) >> 32 << 32,
                                    .is_one_lane = true};
}

void rescue_spans(struct rescue *rescue, const struct leaving *leaving)
{
    const struct seg_span *const spans = leaving->spans;
    /* Usual spans are in the order of their ends, and descend only from this thread's tasks. */
    bool is_needed = rescue->has_unusual || rescue->keeper.kept_until >= end_of(spans);
    if (!is_needed)
        open_list_visit(rescue->stack, end_of(&spans[leaving->count - 1]), note_open, &is_needed);
    if (!is_needed)
        return;

    struct search search;
    search.rescue = rescue;
    search.leaving = leaving;
    search.count = search.youngest = 0;
    const struct kin_summary *const summary = &search.summary;
    summarize(&search.summary, rescue, leaving);
    slow_note_gone(summary);

    /* Open tasks come first, since a task is kept before it stops being open. */
    if (summary->has_links)
        open_lists_visit(summary->last_end, consider_open, &search);
    else
        open_list_visit(rescue->stack, summary->last_end, save_for, &search);
    for (size_t i = 0; i < search.count; i++)
        save_for(&search, &search.wanted[i]);
    slow_visit(rescue->has_unusual ? 0 : summary->first_start, save_for, &search);
}
