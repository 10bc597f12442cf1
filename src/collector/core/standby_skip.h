/*
 * Lets a source (the front end for an API) skip the commonest calls while a process in standby has
 * no viewer.
 *
 * A skipped nested task only has its domain noted in thread-local storage, so that its end can be
 * recognised. Any general call first turns those notes into uncounted stack entries (call_attach).
 * The fast paths do not, so the functions for nested tasks and metadata do it before they return
 * false.
 *
 * Use these only where tls_is_static. A null domain, which is one not seen yet, is never skipped.
 */
#pragma once

#include "collector/core/async_table.h"
#include "collector/core/thread_slot.h"

static ALWAYS_INLINE bool standby_is_asleep(void)
{
    /* A thread takes a slot even while asleep, so that viewers can list it. */
    if (unlikely(local_get_static()->epoch != seg_load_relaxed(collector_state->epoch)))
        thread_attach();
    if (unlikely(!seg_load_relaxed(collector_state->standby.shared)))
        return false;
    if (unlikely(standby_refresh(&collector_state->standby)))
        return !collector_update_counting();
    return likely(collector_state->standby.is_asleep);
}

static ALWAYS_INLINE bool standby_dont_skip(void)
{
    if (local_get_static()->skipped_count)
        thread_attach();
    return false;
}

static ALWAYS_INLINE bool standby_skip_begin(const struct interned_name *domain)
{
    if (!standby_is_asleep())
        return standby_dont_skip();
    struct local_state *const local = local_get_static();
    const size_t count = local->skipped_count;
    if (unlikely(!domain || !local->slot || count >= LOCAL_MAX_SKIPPED || local->busy))
        return standby_dont_skip();
    /* In this order, the tasks of a signal handler cannot overwrite the domain. */
    local->skipped_count = count + 1;
    atomic_signal_fence(memory_order_seq_cst);
    local->skipped[count] = domain;
    return true;
}

static ALWAYS_INLINE bool standby_skip_end(const struct interned_name *domain)
{
    struct local_state *const local = local_get_static();
    /* The count is read only once, because a signal handler may zero it at any moment. */
    const size_t count = __atomic_load_n(&local->skipped_count, __ATOMIC_RELAXED);
    if (unlikely(!count || local->skipped[count - 1] != domain || local->busy))
        return standby_dont_skip();
    local->skipped_count = count - 1;
    return true;
}

static ALWAYS_INLINE bool standby_skip_overlapped_begin(void)
{
    if (!standby_is_asleep())
        return false;
    if (unlikely(!seg_load_relaxed(collector_state->has_unseen_begins)))
        seg_store(collector_state->has_unseen_begins, true);
    return true;
}

/* This needs no lock, because the program orders a task's begin before any call about it. */
static ALWAYS_INLINE bool async_may_be_open(enum kind kind, const struct interned_name *domain,
                                            uint64_t id)
{
    struct async_table *const table = seg_load(collector_state->async_table);
    if (!table || !domain)
        return table != NULL;
    const struct async_cursor cursor = async_table_head(table, async_key(kind, domain, id));
    return __atomic_load_n(cursor.oldest, __ATOMIC_RELAXED) != NULL;
}

static ALWAYS_INLINE bool standby_skip_overlapped_end(const struct interned_name *domain,
                                                      uint64_t id)
{
    return seg_load_relaxed(collector_state->has_unseen_begins) &&
           !async_may_be_open(KIND_OVERLAPPED, domain, id);
}

/* Skips metadata that is certainly for no counted task. An `id` of zero means the newest task. */
static ALWAYS_INLINE bool standby_skip_tag(const struct interned_name *domain, uint64_t id)
{
    const struct local_state *const local = local_get_static();
    const size_t count = __atomic_load_n(&local->skipped_count, __ATOMIC_RELAXED);
    if (likely(!id))
        return likely(count && local->skipped[count - 1] == domain) || standby_dont_skip();
    const struct thread_slot *const slot = local->slot;
    return (domain && slot && slot->stack.top == slot->stack.entries &&
            !async_may_be_open(KIND_OVERLAPPED, domain, id) &&
            !async_may_be_open(KIND_REGION, domain, id)) ||
           standby_dont_skip();
}
