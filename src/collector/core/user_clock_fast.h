/*
 * The fast path for nested tasks whose times the program gives on a user clock. Such a task has no
 * waits to measure, and cannot break the nesting of the thread's other spans. As in nested_fast.h,
 * thread-local storage must be static, and every other case is passed on to nested.c.
 */
#pragma once

#include "collector/core/fibers.h"
#include "collector/core/nested_fast.h"

enum { ENTRY_ON_USER_CLOCK = ENTRY_START_GIVEN | ENTRY_UNNESTED };

static ALWAYS_INLINE bool user_clock_try_begin(struct thread_slot *slot,
                                               const struct interned_name *domain,
                                               const struct interned_name *name, struct stamp start)
{
    struct task_stack *const stack = &slot->stack;
    struct stack_entry *const top = stack->top, *const entry = top + 1;
    struct path_node *const node =
        tree_find(&slot->tree, stack_context(stack, start.clock), domain, name,
                  tree_attributes_hash(&(struct node_key){.clock = start.clock}));
    if (unlikely(!node || top == stack->last))
        return false;
    entry->node = node;
    entry->repeat_parent = NULL;
    entry->context = top->context;
    entry->domain = domain;
    stack_set_links(entry, 0, ids_make_links(0, 0, 0, top->links));
    entry->flags |= ENTRY_ON_USER_CLOCK;
    fast_push(stack, entry, start.value);
    fibers_note_begin(entry, start.value);
    return true;
}

static ALWAYS_INLINE bool user_clock_try_end(struct thread_slot *slot,
                                             const struct interned_name *domain, struct stamp end)
{
    struct stack_entry *const entry = slot->stack.top;
    const struct path_node *const node = entry->node;
    if (unlikely(entry->domain != domain || entry->flags != ENTRY_ON_USER_CLOCK ||
                 node->key.clock != end.clock || (int64_t)end.value < (int64_t)entry->start))
        return false;

    struct fast_record record = {.start = entry->start, .duration = end.value - entry->start};
    const unsigned tier = record_tier(record.duration);
    record.ring = &slot->rings.tiers[tier];
    const bool may_overflow =
        add_saturating(seg_load_relaxed(node->shared->stats.total), record.duration) > INT64_MAX;
    if (unlikely(may_overflow || record.ring->next == record.ring->stop ||
                 !fast_record_find_bucket(&record, node) ||
                 slow_may_retain(node, record.duration, ticks_now())))
        return false;
    fibers_check_end(&slot->stack);
    stack_pop(&slot->stack, entry);
    rings_include_newest_span(&slot->rings, tier);
    slot->rings.heads_seen[tier]++; /* this span says nothing about nesting */
    slot->rings.spill.has_linked_or_given = true;
    fast_record_commit(&record, node->what | SEG_SPAN_GIVEN_TIME | SEG_SPAN_UNNESTED);
    return true;
}

static ALWAYS_INLINE void nested_begin_given(struct interned_name *domain,
                                             struct interned_name *name, struct stamp start)
{
    struct local_state *const local = local_get_static();
    bool is_done = false;
    if (likely(start.clock && start.source == STAMP_GIVEN && fast_enter(local, true))) {
        is_done = user_clock_try_begin(local->slot, domain, name, start);
        fast_leave(local);
    }
    if (unlikely(!is_done))
        nested_begin(&(struct task_begin){domain, .name = name}, start);
}

static ALWAYS_INLINE void nested_end_given(const struct interned_name *domain, struct stamp end)
{
    struct local_state *const local = local_get_static();
    bool is_done = false;
    if (likely(end.clock && end.source == STAMP_GIVEN && fast_enter(local, false))) {
        is_done = user_clock_try_end(local->slot, domain, end);
        fast_leave(local);
    }
    if (unlikely(!is_done))
        nested_end(domain, end);
}
