/* task_end, for the tasks of fast_tasks.c and by its rules. Anything else goes to tasks.c. */
#include "collector/base/collector_state.h"
#include "collector/base/compiler.h"
#include "collector/base/local_state.h"
#include "collector/base/stamp.h"
#include "collector/core/api_call.h"
#include "collector/core/fast_record.h"
#include "collector/core/fibers.h"
#include "collector/core/task_stack.h"
#include "collector/core/thread_slot.h"
#include "collector/core/wait_accounting.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/tasks.h"

/* In a flood of short tasks most metadata is not kept, so one tag adds little to an end. */
static ALWAYS_INLINE bool find_group(struct fast_record *in_group, const struct thread_slot *slot,
                                     const struct stack_entry *level, uint64_t duration)
{
    const struct path_node *const group =
        level->tags && level->tags->count == 1 ? level->tags->all[0].group : NULL;
    in_group->duration = duration;
    return rings_are_flooded(&slot->rings, level->start) && record_tier(duration) == 0 && group &&
           duration < level->node->slowest_duration && duration < group->slowest_duration &&
           fast_record_find_bucket(in_group, group);
}

/* For a counted task whose boundary has been passed. `flags` are its own, and often a constant. */
static ALWAYS_INLINE bool try_record(struct thread_slot *slot, struct stack_entry *level,
                                     struct fast_record *record, uint64_t flags, uint64_t now)
{
    struct fast_record in_group;
    if (unlikely(
            flags & ~(uint64_t)(LEVEL_HAS_LINKS | LEVEL_HAS_METADATA) ||
            !fast_record_find_ring(record, &slot->rings, level->start, now) ||
            (flags & LEVEL_HAS_LINKS && !record->ring->links) ||
            (flags & LEVEL_HAS_METADATA && !find_group(&in_group, slot, level, record->duration))))
        return false;

    uint64_t what = record->node->what;
    if (flags & LEVEL_HAS_LINKS)
        what |= record_links(&slot->rings, record->ring, level->links);
    if (flags & LEVEL_HAS_METADATA) {
        what |= SEG_SPAN_HAS_METADATA;
        level->flags = 0; /* a repeat of the task reuses the level as it is */
    }
    stack_pop(&slot->stack, level);
    fast_record_commit(record, what);
    if (flags & LEVEL_HAS_METADATA)
        fast_record_count(&in_group);
    return true;
}

/* These end the top task, which is counted and has a start of ours. The caller has set `busy`. */
static NEVER_INLINE void end_otherwise(struct local_state *local, const __itt_domain *domain,
                                       uint64_t now)
{
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const level = slot->stack.top;
    fibers_check_end(&slot->stack);
    now = waits_at_end(&slot->waits, &slot->stack, now);

    struct fast_record record;
    const bool done = fast_record_find_bucket(&record, level->node) &&
                      try_record(slot, level, &record, level->flags, now);
    local_set_busy(local, false);
    if (!done)
        tasks_end_at(domain, now);
}

static ALWAYS_INLINE void end_as(struct local_state *local, const __itt_domain *domain,
                                 struct thread_slot *slot, struct stack_entry *level,
                                 uint64_t flags, bool is_tsc)
{
    struct fast_record record;
    const bool has_bucket = fast_record_find_bucket(&record, level->node);
    const uint64_t now = is_tsc ? tsc_read() : ticks_monotonic();
    if (likely(has_bucket && waits_pass(&slot->waits, now) &&
               try_record(slot, level, &record, flags, now)))
        local_set_busy(local, false);
    else
        end_otherwise(local, domain, now);
}

static NEVER_INLINE void end_monotonic(struct local_state *local, const __itt_domain *domain,
                                       struct thread_slot *slot, struct stack_entry *level)
{
    if (likely(!level->flags))
        end_as(local, domain, slot, level, 0, false);
    else
        end_as(local, domain, slot, level, level->flags, false);
}

static NEVER_INLINE void end_with_flags(struct local_state *local, const __itt_domain *domain,
                                        struct thread_slot *slot, struct stack_entry *level)
{
    if (level->flags == LEVEL_HAS_LINKS)
        end_as(local, domain, slot, level, LEVEL_HAS_LINKS, true);
    else if (level->flags == LEVEL_HAS_METADATA)
        end_as(local, domain, slot, level, LEVEL_HAS_METADATA, true);
    else
        end_otherwise(local, domain, tsc_read());
}

void fast_task_end(const __itt_domain *domain)
{
    struct local_state *const local = local_static();
    if (unlikely(!domain || local->busy)) {
        call_task_end(domain);
        return;
    }
    local_set_busy(local, true);
    struct thread_slot *const slot = local->slot;
    if (unlikely(local->fast_epoch != seg_own(collector->epoch) ||
                 slot->stack.top->domain != NAME_IN(domain) ||
                 slot->stack.top->flags & LEVEL_GIVEN)) {
        local_set_busy(local, false);
        call_task_end(domain);
        return;
    }
    struct stack_entry *const level = slot->stack.top;
    if (unlikely(!level->node)) {
        stack_pop(&slot->stack, level);
        local_set_busy(local, false);
    } else if (unlikely(!ticks_are_tsc())) {
        end_monotonic(local, domain, slot, level);
    } else if (unlikely(level->flags)) {
        end_with_flags(local, domain, slot, level);
    } else {
        end_as(local, domain, slot, level, 0, true);
    }
}
