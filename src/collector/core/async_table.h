/*
 * The hash table of open async tasks: overlapped tasks, frames and regions. They are on no thread's
 * stack, because any thread may end them. The table is split into stripes, each with its own spin
 * lock and free list, so threads seldom contend. Viewers take no lock: each task has a seg_open in
 * the segment, which also holds its start.
 *
 * Several open tasks may have one key. They form a queue, and an end closes the oldest.
 */
#pragma once

#include "collector/base/stamp.h"
#include "collector/core/id_cache.h"
#include "collector/core/spill.h"
#include "collector/core/task_tags.h"

/* ASYNC_STRIPE_RUN consecutive hash buckets, or heads, belong to the same stripe. */
enum { ASYNC_HEADS_LOG2 = 15, ASYNC_STRIPES = 16, ASYNC_STRIPE_RUN = 64 };

/*
 * With thousands of open tasks, cache misses are much of a call's cost. So this has only what every
 * task uses.
 */
struct async_task {
    uint64_t key;
    struct async_task *chain; /* the oldest task of the next key, or the next free entry */
    struct path_node *node;   /* null if the task is not counted */
    struct seg_open *published;
    enum timestamp_source start_source;
    bool has_metadata, has_younger;
    uint8_t index; /* in its block */
};

/* The fields that few tasks use. */
struct async_details {
    /* The next and the last task with the same key. The last is valid only in the oldest. */
    struct async_task *younger, *youngest;
    uint64_t frame_id;
    struct task_tags *tags; /* its metadata; made on first use, and reused by later tasks */
};

/* The private side of a seg_async_block. */
struct async_block {
    struct async_task tasks[SEG_ASYNC_BLOCK];
    struct seg_async_block *shared;
    struct open_task_list list;
    struct async_details details[SEG_ASYNC_BLOCK];
};

struct async_stripe {
    _Alignas(SEG_ALIGN) _Atomic bool locked;
    _Atomic bool is_stuck; /* the lock's holder seems to have left a signal handler by longjmp */
    _Atomic uint32_t open_count;
    struct async_task *free;
};

struct async_table {
    struct async_stripe stripes[ASYNC_STRIPES];
    _Alignas(SEG_ALIGN) _Atomic uint32_t entry_count; /* of entries allocated, free or in use */
    _Alignas(SEG_ALIGN) struct async_task *heads[1 << ASYNC_HEADS_LOG2];
};

/* The position of one key in the table. */
struct async_cursor {
    struct async_table *table;
    struct async_stripe *stripe;
    struct async_task **oldest; /* once locked, points at the key's oldest task, or at null */
    uint64_t key;
};

/* Makes the table if necessary, and locks a cursor. On failure, `cause` says why. */
bool async_table_lock(struct async_cursor *cursor, uint64_t key, enum warning *cause);

/* Like async_table_take, but allocates as needed. On failure, `cause` says why. */
struct async_task *async_table_add(const struct async_cursor *cursor, enum warning *cause);

/* Whether this process, or one that it was forked from, has had any async task. */
extern _Atomic bool async_table_was_used;

static ALWAYS_INLINE struct async_block *async_block_of(struct async_task *task)
{
    return (struct async_block *)(task - task->index);
}

static ALWAYS_INLINE struct async_details *async_details(struct async_task *task)
{
    return &async_block_of(task)->details[task->index];
}

static ALWAYS_INLINE struct async_task *async_youngest(struct async_task *oldest)
{
    return oldest->has_younger ? async_details(oldest)->youngest : oldest;
}

/* A task's key. It undoes id_from_hash's multiplication, so consecutive ids get adjacent keys. */
static ALWAYS_INLINE uint64_t async_key(enum kind kind, const struct interned_name *domain,
                                        uint64_t id)
{
    /* A domain has one frame open at a time, so all its frames have the same key. */
    return (kind == KIND_FRAME ? 0 : id * HASH_MULTIPLIER_INVERSE) + domain->hash +
           kind * HASH_MULTIPLIER;
}

/*
 * A cursor at the head of the key's chain, which is not locked yet. Consecutive keys get
 * neighbouring heads in one stripe, and so also neighbouring entries.
 */
static ALWAYS_INLINE struct async_cursor async_table_head(struct async_table *table, uint64_t key)
{
    const size_t index =
        (key + hash_index(key >> ASYNC_HEADS_LOG2, ASYNC_HEADS_LOG2)) % (1 << ASYNC_HEADS_LOG2);
    return (struct async_cursor){table, &table->stripes[index / ASYNC_STRIPE_RUN % ASYNC_STRIPES],
                                 &table->heads[index], key};
}

/* Moves a locked cursor along its chain, to its key or to the end. */
static ALWAYS_INLINE void async_table_seek(struct async_cursor *cursor)
{
    while (*cursor->oldest && (*cursor->oldest)->key != cursor->key)
        cursor->oldest = &(*cursor->oldest)->chain;
}

static ALWAYS_INLINE bool async_table_try_lock(struct async_cursor *cursor)
{
    if (unlikely(atomic_exchange_explicit(&cursor->stripe->locked, true, memory_order_acquire)))
        return false;
    async_table_seek(cursor);
    return true;
}

static ALWAYS_INLINE void async_table_unlock(const struct async_cursor *cursor)
{
    if (unlikely(seg_load_relaxed(cursor->stripe->is_stuck)))
        seg_store(cursor->stripe->is_stuck, false);
    seg_store(cursor->stripe->locked, false);
}

/* Whether a task can be added without allocating, and without checking the limit. */
static ALWAYS_INLINE bool async_table_has_room(const struct async_cursor *cursor)
{
    return cursor->stripe->free && seg_load_relaxed(cursor->table->entry_count) <= LIMIT_OVERLAPPED;
}

/* Makes a free entry the youngest task of the key. The task is not counted until it gets a node. */
static ALWAYS_INLINE struct async_task *async_table_take(const struct async_cursor *cursor)
{
    struct async_stripe *const stripe = cursor->stripe;
    struct async_task *const task = stripe->free, *const oldest = *cursor->oldest;
    stripe->free = task->chain;
    seg_store(stripe->open_count, seg_load_relaxed(stripe->open_count) + 1);
    task->key = cursor->key;
    task->chain = NULL;
    task->node = NULL;
    task->has_metadata = task->has_younger = false;
    if (unlikely(oldest)) {
        struct async_task *const previous = async_youngest(oldest);
        previous->has_younger = true;
        async_details(previous)->younger = async_details(oldest)->youngest = task;
    } else {
        *cursor->oldest = task;
    }
    return task;
}

/* Removes the oldest task of the key. Seek again before using the cursor for another task. */
static ALWAYS_INLINE void async_table_remove(const struct async_cursor *cursor)
{
    struct async_stripe *const stripe = cursor->stripe;
    struct async_task *const task = *cursor->oldest;
    if (unlikely(task->has_younger)) {
        struct async_task *const younger = async_details(task)->younger;
        younger->chain = task->chain;
        async_details(younger)->youngest = async_details(task)->youngest;
        *cursor->oldest = younger;
    } else {
        *cursor->oldest = task->chain;
    }
    task->chain = stripe->free;
    stripe->free = task;
    seg_store(task->published->what, 0);
    seg_store(stripe->open_count, seg_load_relaxed(stripe->open_count) - 1);
}
