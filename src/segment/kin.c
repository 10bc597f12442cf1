#include "segment/kin.h"

#define MIXER UINT64_C(0x9e3779b97f4a7c15)
#define LANE_BITS (UINT64_MAX << 32 | SEG_WHAT_ASYNC | SEG_WHAT_USER_CLOCK)
#define FAMILY_LAST_TIME (UINT64_MAX >> FAMILY_TIME_SHIFT)

/*
 * An orphan is matched by id alone, and ids recur. So it must begin no later after the task's end
 * than the task lasted, plus this many ticks, which are a second or two.
 */
#define ORPHAN_GRACE_TICKS (UINT64_C(1) << 31)

void span_write(struct seg_span *to, struct seg_kin *kin, const struct span_copy *span)
{
    seg_store(to->what, 0);
    seg_store(to->start, span->start);
    seg_store(to->duration, span->duration);
    kin_write(kin, span->kin);
    seg_store(to->what, span->what | SEG_SPAN_HAS_KIN);
}

uint64_t kin_key(const struct span_copy *task)
{
    /* A loose task changes its node if another thread ends it. */
    const uint64_t which = task->what & SEG_WHAT_ASYNC ? kin_id(task->kin) : seg_untag(task->what);
    return (task->start + (task->what >> 32 << 32 | which) * MIXER) | UINT64_C(1) << 63;
}

static bool may_hold_tasks(const struct span_copy *task)
{
    return !(task->what & SEG_WHAT_ASYNC) && !task->is_leaf;
}

static bool is_itself(const struct span_copy *task, const struct span_copy *span)
{
    return span->start == task->start && kin_key(span) == kin_key(task);
}

bool kin_is_inside(const struct span_copy *task, const struct span_copy *span)
{
    /* A node lies after its parent in the segment, which tells apart tasks with the same times. */
    const uint64_t offset = span->start - task->start;
    return may_hold_tasks(task) && !((span->what ^ task->what) & LANE_BITS) &&
           offset <= task->duration && span->duration <= task->duration - offset &&
           (span->duration < task->duration || seg_untag(span->what) > seg_untag(task->what));
}

bool kin_has_root(const struct span_copy *task, const struct span_copy *span)
{
    const uint64_t own = family_beneath(task->start, task->what, 0), family = span->kin.family;
    if (family == own)
        return true;
    if (!may_hold_tasks(task) || (family ^ own) << (64 - FAMILY_TIME_SHIFT))
        return false;
    /* The family has only the low bits of the root's start. The span's own gives the rest. */
    const int64_t age = (int64_t)((span->start << FAMILY_TIME_SHIFT) -
                                  (family >> FAMILY_TIME_SHIFT << FAMILY_TIME_SHIFT)) /
                        (1 << FAMILY_TIME_SHIFT);
    return span->start - (uint64_t)age - task->start <= task->duration;
}

static uint64_t orphans_window(const struct span_copy *task)
{
    return 2 * task->duration + ORPHAN_GRACE_TICKS;
}

static bool is_linked_to(const struct span_copy *task, const struct span_copy *span)
{
    const uint32_t id = kin_id(task->kin);
    const bool names_it = kin_link(span->kin) == id;
    if (span->kin.family == task->kin.family)
        return names_it && span->start >= task->start;
    if (kin_is_orphan(span->kin))
        return span->kin.family == family_of_orphan(id) &&
               span->start - task->start <= orphans_window(task);
    return kin_has_root(task, span);
}

bool kin_descends(const struct span_copy *task, const struct span_copy *span)
{
    return kin_is_inside(task, span) ||
           (span->kin.family && is_linked_to(task, span) && !is_itself(task, span));
}

static unsigned filter_bit(uint64_t family)
{
    return (unsigned)((family ^ family >> FAMILY_TIME_SHIFT) * MIXER >> (64 - KIN_FILTER_LOG2));
}

static bool may_have_family(const struct kin_summary *summary, uint64_t family)
{
    return summary->filter[filter_bit(family) / 64] >> filter_bit(family) % 64 & 1;
}

static void add_family(struct kin_summary *summary, uint64_t family)
{
    summary->filter[filter_bit(family) / 64] |= UINT64_C(1) << filter_bit(family) % 64;
    summary->has_links = true;
    if ((family & FAMILY_FORMS) == FAMILY_ORPHAN) {
        summary->orphans |= UINT64_C(1) << kin_orphan_class((uint32_t)(family >> 32));
        return;
    }
    const uint64_t root = family >> FAMILY_TIME_SHIFT;
    summary->first_root = root < summary->first_root ? root : summary->first_root;
    summary->last_root = root > summary->last_root ? root : summary->last_root;
}

void kin_summarize(struct kin_summary *summary, const struct seg_span *spans,
                   const struct seg_kin *kins, size_t count)
{
    *summary = (struct kin_summary){.first_root = UINT64_MAX};
    const uint64_t lane = seg_own(spans->what) & LANE_BITS;
    uint64_t first_start = UINT64_MAX, last_end = 0, differences = 0, family = 0;
    for (const struct seg_span *span = spans; span < spans + count; span++) {
        const uint64_t start = seg_own(span->start), duration = seg_own(span->duration);
        const uint64_t what = seg_own(span->what);
        first_start = start < first_start ? start : first_start;
        last_end = start + duration > last_end ? start + duration : last_end;
        differences |= what ^ lane;
        if (what & SEG_SPAN_HAS_KIN && seg_own(kins[span - spans].family) != family) {
            family = seg_own(kins[span - spans].family);
            if (family)
                add_family(summary, family);
        }
    }
    summary->first_start = first_start;
    summary->last_end = last_end;
    summary->lane = lane;
    summary->is_one_lane = !(differences & LANE_BITS);
}

/* Whether a root may have begun from `start` to `length` later. Families' times wrap round. */
static bool may_have_root(const struct kin_summary *summary, uint64_t start, uint64_t length)
{
    const uint64_t first = start & FAMILY_LAST_TIME;
    const uint64_t last = first + (length < FAMILY_LAST_TIME ? length : FAMILY_LAST_TIME);
    return (first <= summary->last_root && last >= summary->first_root) ||
           (last > FAMILY_LAST_TIME && last - FAMILY_LAST_TIME > summary->first_root);
}

bool kin_may_descend(const struct span_copy *task, const struct kin_summary *summary)
{
    const bool is_own_lane = !summary->is_one_lane || summary->lane == (task->what & LANE_BITS);
    if (may_hold_tasks(task) && is_own_lane && task->start <= summary->last_end &&
        task->start + task->duration >= summary->first_start)
        return true;
    if (!summary->has_links)
        return false;

    const uint32_t id = kin_id(task->kin);
    if (id && task->kin.family && may_have_family(summary, task->kin.family) &&
        (kin_is_orphan(task->kin) ||
         may_have_root(summary, task->kin.family >> FAMILY_TIME_SHIFT, 0)))
        return true;
    if (id && summary->orphans && may_have_family(summary, family_of_orphan(id)) &&
        summary->first_start <= task->start + orphans_window(task))
        return true;
    if (may_hold_tasks(task))
        return may_have_root(summary, task->start, task->duration);
    return may_have_root(summary, task->start, 0) &&
           may_have_family(summary, family_beneath(task->start, task->what, 0));
}

bool kin_all_descend(const struct span_copy *task, const struct kin_summary *summary)
{
    return may_hold_tasks(task) && summary->is_one_lane &&
           summary->lane == (task->what & LANE_BITS) && task->start < summary->first_start &&
           summary->last_end - task->start <= task->duration;
}
