#include "collector/core/async_table.h"

enum { SPINS = 200, SLEEPS = 10000, SLEEP_NS = 50000 };

_Atomic bool async_table_was_used;

/*
 * This lock leaves signals unblocked, because blocking them costs more than the whole call. So a
 * signal handler can suspend the holder or jump out of it. The wait is therefore bounded. It also
 * sleeps, so that a holder of lower priority gets to run.
 */
static bool wait_for_lock(struct async_cursor *cursor)
{
    struct async_stripe *const stripe = cursor->stripe;
    for (int spin = 0; spin < SPINS; spin++)
        if (!seg_load_relaxed(stripe->locked) && async_table_try_lock(cursor))
            return true;

    int cancel_state;
    bool taken = false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (int i = 0; i < SLEEPS && !taken && !stripe->is_stuck; i++) {
        nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, NULL);
        taken = async_table_try_lock(cursor);
    }
    pthread_setcancelstate(cancel_state, NULL);
    stripe->is_stuck = !taken;
    return taken;
}

bool async_table_lock(struct async_cursor *cursor, uint64_t key, enum warning *cause)
{
    struct async_table *table = seg_load(collector_state->async_table);
    if (!table) {
        async_table_was_used = true;
        struct async_table *const fresh = memory_private(sizeof *fresh, PRIORITY_ESSENTIAL);
        if (atomic_compare_exchange_strong(&collector_state->async_table, &table, fresh))
            table = fresh;
    }
    *cause = table ? WARNING_INTERRUPTED : WARNING_MEMORY_LIMIT;
    if (!table)
        return false;
    *cursor = async_table_head(table, key);
    return wait_for_lock(cursor);
}

static void add_free_entries(struct async_table *table, struct async_stripe *stripe)
{
    seg_offset offset = 0;
    struct seg_async_block *const shared = memory_shared(sizeof *shared, PRIORITY_NORMAL, &offset);
    struct async_block *const block =
        shared ? memory_private(sizeof *block, PRIORITY_NORMAL) : NULL;
    if (!block)
        return;

    block->shared = shared;
    block->list = (struct open_task_list){.entries = shared->entries, .count = SEG_ASYNC_BLOCK};
    open_lists_add(&block->list);
    for (size_t i = SEG_ASYNC_BLOCK; i-- > 0;) {
        block->tasks[i] = (struct async_task){
            .chain = stripe->free, .published = &shared->entries[i], .index = (uint8_t)i};
        stripe->free = &block->tasks[i];
    }
    atomic_fetch_add(&table->entry_count, SEG_ASYNC_BLOCK);
    while (!atomic_compare_exchange_weak(&collector_state->header->async_blocks, &shared->next,
                                         offset))
        continue;
}

/*
 * Each stripe counts its own tasks, because every call would contend for a common count. The price
 * is that threads which reach the limit together can pass it, by one for each other stripe.
 */
static bool is_full(const struct async_table *table)
{
    if (seg_load_relaxed(table->entry_count) < LIMIT_OVERLAPPED)
        return false;
    uint32_t open = 0;
    for (int i = 0; i < ASYNC_STRIPES; i++)
        open += seg_load_relaxed(table->stripes[i].open_count);
    return open >= LIMIT_OVERLAPPED;
}

struct async_task *async_table_add(const struct async_cursor *cursor, enum warning *cause)
{
    *cause = WARNING_OVERLAPPED_LIMIT;
    if (is_full(cursor->table))
        return NULL;
    *cause = WARNING_MEMORY_LIMIT;
    if (!cursor->stripe->free)
        add_free_entries(cursor->table, cursor->stripe);
    return cursor->stripe->free ? async_table_take(cursor) : NULL;
}
