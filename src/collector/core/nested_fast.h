/*
 * The fast path for nested tasks that begin and end now, on a path that the thread has taken
 * before. It takes no lock, does no atomic read-modify-write, and makes only the rare system calls
 * of the wait accounting. Every other case is passed on to nested.c, with nothing changed.
 *
 * A source calls nested_begin_fast, nested_begin_fast_with_ids and nested_end_fast, and only where
 * thread-local storage is static (tls_is_static). In a loop, the stack entry above the top still
 * describes the task that begins again, so the begin only reads the clock and publishes the entry.
 * Rarer cases are functions of their own, so that the common ones save no registers.
 */
#pragma once

#include "collector/core/api.h"
#include "collector/core/thread_slot.h"

/* Calls nested_begin. It is a function of its own so that its callers need no stack frame. */
void nested_begin_slowly(struct interned_name *domain, struct interned_name *name, uint64_t id,
                         uint64_t parent_id);

/* The rarer cases. Each is called after fast_enter, and ends with fast_leave. */
void fast_look_up_and_begin(struct interned_name *domain, struct interned_name *name);
void fast_begin_with_id(struct interned_name *domain, struct interned_name *name, uint64_t id,
                        struct local_state *local);
void fast_begin_with_parent(struct interned_name *domain, struct interned_name *name,
                            uint64_t parent_id, struct local_state *local);
void fast_look_up_with_ids(struct interned_name *domain, struct interned_name *name, uint64_t id,
                           uint64_t parent_id);
void fast_account_and_start(struct local_state *local, uint64_t now);
void fast_start_monotonic(struct local_state *local);
void fast_end_with_flags(struct local_state *local, struct thread_slot *slot,
                         struct stack_entry *entry);
void fast_end_monotonic(struct local_state *local);
void fast_end_at(struct local_state *local, uint64_t now);

/*
 * Like fast_enter, for a task that is to be counted. Any other task has been begun when this
 * returns false: here if it is only paused or filtered out, and otherwise by the general path.
 */
static ALWAYS_INLINE bool fast_enter_or_begin(struct local_state *local,
                                              struct interned_name *domain,
                                              struct interned_name *name, uint64_t id,
                                              uint64_t parent_id)
{
    if (likely(!local->busy)) {
        local_set_busy(local, true);
        const uint32_t epoch = local->fast_epoch;
        if (likely(epoch == seg_load_relaxed(collector_state->counting_epoch) && !domain->hidden))
            return true;
        if (likely(epoch == seg_load_relaxed(collector_state->epoch) &&
                   local->slot->stack.top != local->slot->stack.last)) {
            stack_push_uncounted(&local->slot->stack, domain);
            fast_leave(local);
            return false;
        }
        fast_leave(local);
    }
    nested_begin_slowly(domain, name, id, parent_id);
    return false;
}

/* Whether the entry above `top` last held this same task. */
static ALWAYS_INLINE bool fast_is_repeat(const struct stack_entry *top,
                                         const struct interned_name *domain,
                                         const struct interned_name *name)
{
    return top[1].repeat_name == name && top[1].repeat_parent == top->context &&
           top[1].domain == domain;
}

/* Pushes the entry above the top, which is filled in except for its start. */
static ALWAYS_INLINE void fast_push(struct task_stack *stack, struct stack_entry *entry,
                                    uint64_t start)
{
    stack->top = entry;
    entry->start = start;
    stack_publish(entry, start, entry->node->what);
}

static ALWAYS_INLINE void fast_start_at(struct local_state *local, struct thread_slot *slot,
                                        struct stack_entry *entry, uint64_t now)
{
    if (likely(waits_try_fast(&slot->waits, now))) {
        fast_push(&slot->stack, entry, now);
        fast_leave(local);
    } else {
        fast_account_and_start(local, now);
    }
}

/* Reads the clock, pushes the entry, and leaves the collector. */
static ALWAYS_INLINE void fast_start(struct local_state *local, struct thread_slot *slot,
                                     struct stack_entry *entry)
{
    if (likely(ticks_are_tsc()))
        fast_start_at(local, slot, entry, tsc_read());
    else
        fast_start_monotonic(local);
}

static ALWAYS_INLINE void nested_begin_fast(struct interned_name *domain,
                                            struct interned_name *name)
{
    struct local_state *const local = local_get_static();
    if (!fast_enter_or_begin(local, domain, name, 0, 0))
        return;
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const top = slot->stack.top, *const entry = top + 1;
    if (likely(fast_is_repeat(top, domain, name) && !(top->links.trace_id | entry->links.ids)))
        fast_start(local, slot, entry);
    else
        fast_look_up_and_begin(domain, name);
}

/* For a task that has an id, a parent id or both. */
static ALWAYS_INLINE void nested_begin_fast_with_ids(struct interned_name *domain,
                                                     struct interned_name *name, uint64_t id,
                                                     uint64_t parent_id)
{
    struct local_state *const local = local_get_static();
    if (!fast_enter_or_begin(local, domain, name, id, parent_id))
        return;
    if (!parent_id)
        fast_begin_with_id(domain, name, id, local);
    else if (!id)
        fast_begin_with_parent(domain, name, parent_id, local);
    else
        fast_look_up_with_ids(domain, name, id, parent_id);
}

/*
 * Whether a task with metadata needs nothing more than to be counted in its one group. That is so
 * in a flood of short tasks, whose spans no longer keep their metadata, unless the task is the
 * slowest so far.
 */
static ALWAYS_INLINE bool fast_find_group(struct fast_record *in_group,
                                          const struct thread_slot *slot,
                                          const struct stack_entry *entry, uint64_t duration)
{
    const struct path_node *const group =
        entry->tags && entry->tags->count == 1 ? entry->tags->all[0].group : NULL;
    in_group->duration = duration;
    return rings_are_flooded(&slot->rings, entry->start) && record_tier(duration) == 0 && group &&
           duration < entry->node->slowest_duration && duration < group->slowest_duration &&
           fast_record_find_bucket(in_group, group);
}

/* Pops and records the top task, or fails with nothing changed. `flags` is often a constant. */
static ALWAYS_INLINE bool fast_try_record(struct thread_slot *slot, struct stack_entry *entry,
                                          struct fast_record *record, uint64_t flags, uint64_t now)
{
    struct fast_record in_group;
    if (unlikely(flags & ~(uint64_t)(ENTRY_HAS_LINKS | ENTRY_HAS_METADATA) ||
                 !fast_record_find_ring(record, &slot->rings, entry->start, now) ||
                 (flags & ENTRY_HAS_LINKS && !record->ring->links) ||
                 (flags & ENTRY_HAS_METADATA &&
                  !fast_find_group(&in_group, slot, entry, record->duration))))
        return false;

    uint64_t what = record->node->what;
    if (flags & ENTRY_HAS_LINKS)
        what |= record_links(&slot->rings, record->ring, entry->links);
    if (flags & ENTRY_HAS_METADATA) {
        what |= SEG_SPAN_HAS_METADATA;
        entry->flags = 0; /* a repeat of the task reuses the entry as it is */
    }
    stack_pop(&slot->stack, entry);
    fast_record_commit(record, what);
    if (flags & ENTRY_HAS_METADATA)
        fast_record_count(&in_group);
    return true;
}

/* Ends the top task, reading the TSC. The task must be counted, and have exactly these flags. */
static ALWAYS_INLINE void fast_end(struct local_state *local, struct thread_slot *slot,
                                   struct stack_entry *entry, uint64_t flags)
{
    struct fast_record record;
    const bool has_bucket = fast_record_find_bucket(&record, entry->node);
    const uint64_t now = tsc_read();
    if (likely(has_bucket && waits_try_fast(&slot->waits, now) &&
               fast_try_record(slot, entry, &record, flags, now)))
        fast_leave(local);
    else
        fast_end_at(local, now);
}

static ALWAYS_INLINE void nested_end_fast(const struct interned_name *domain)
{
    struct local_state *const local = local_get_static();
    if (unlikely(!fast_enter(local, false))) {
        nested_end(domain, STAMP_NOW);
        return;
    }
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const entry = slot->stack.top;
    if (unlikely(entry->domain != domain)) {
        fast_leave(local);
        nested_end(domain, STAMP_NOW);
    } else if (unlikely(!entry->node)) {
        stack_pop(&slot->stack, entry);
        fast_leave(local);
    } else if (unlikely(!ticks_are_tsc())) {
        fast_end_monotonic(local);
    } else if (unlikely(entry->flags)) {
        fast_end_with_flags(local, slot, entry);
    } else {
        fast_end(local, slot, entry, 0);
    }
}

/* Where the calling thread's newest open task of a domain is. */
struct nested_place {
    int level; /* how many tasks of the domain enclose it; -1 if it is absent or was dropped */
    bool is_innermost; /* no task of another domain has begun inside it */
};

/* This also works where thread-local storage is not static. */
static ALWAYS_INLINE struct nested_place nested_locate(const struct interned_name *domain)
{
    struct nested_place place = {.level = -1};
    const struct local_state *const local = local_get();
    if (unlikely(!local || local->busy || local->dropped_depth || !local->slot))
        return place;
    /* After a fork this is still the parent's stack, whose tasks the child may end. */
    const struct task_stack *const stack = &local->slot->stack;
    const struct stack_entry *entry = stack->top;
    place.is_innermost = entry->domain == domain;
    /* Only the base is not published. A signal handler's tasks could change `stack->entries`. */
    for (; entry->published; entry--)
        place.level += entry->domain == domain;
    for (size_t i = 0; unlikely(i < local->skipped_count); i++) {
        place.is_innermost = local->skipped[i] == domain;
        place.level += place.is_innermost;
    }
    return place;
}
