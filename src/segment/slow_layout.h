/*
 * The part of a segment that holds the retained slow instances and their descendants.
 *
 * Nobody knows that a task is slow until it ends, and by then a flood of other tasks may have
 * overwritten the spans of its children. Copying each child as it ends would double the cost of a
 * task. So the work has three steps, and none takes a lock:
 *
 * 1. A thread that ends a slow instance writes it, without descendants, to an entry of one table
 *    (collector/core/slow_table.h).
 * 2. Before a ring overwrites spans, its thread spills those that descend from a retained or an
 *    open task to a child span buffer for that task (collector/core/spill.h).
 * 3. The reader puts an instance together from the rings and the buffers
 *    (reader/decode/slow_reader.c).
 */
#pragma once

#include "segment/descent.h"

enum {
    SEG_SLOW_ENTRIES = 1024,
    SEG_SLOW_SPANS = 200,  /* how many descendants of an instance are shown: the longest */
    SEG_SLOW_LOSSES = 251, /* the size of the table's `losses` */
    SEG_NAME_WORDS = (LIMIT_THREAD_NAME_BYTES + 1) / 8,
};

/* `id` is zero while the entry is free or being written. A reader loads it before and after. */
struct seg_slow {
    _Atomic uint64_t id;
    struct seg_span span; /* its node belongs to the thread that ended the instance */
    struct seg_links links;
    struct seg_measures measures;
    _Atomic uint32_t thread;  /* the serial of that thread */
    _Atomic uint32_t is_leaf; /* nothing is nested in the task */
    _Atomic uint64_t thread_name[SEG_NAME_WORDS];
    struct seg_seqlock_string metadata; /* valid if the span has SEG_SPAN_HAS_METADATA */
};

struct seg_slow_table {
    _Atomic uint32_t used; /* entries from this index on have never been taken */
    /* The latest end of a span with a trace id, and of an orphan, that has left its ring. */
    _Atomic uint64_t links_evicted_until, orphans_evicted_until[ORPHAN_BUCKETS];
    _Atomic uint64_t links_lost_until; /* when a span's links last found no memory */
    /*
     * A task whose descendants got no buffer stores its start here, at that start modulo the size.
     * Earlier tasks with the same index are then also marked as possibly incomplete.
     */
    _Atomic uint64_t losses[SEG_SLOW_LOSSES];
    _Atomic seg_offset entries[SEG_SLOW_ENTRIES]; /* each a seg_slow, made when first needed */
};

/* The longest descendants of one task that one thread has spilled. Only its slot writes here. */
struct seg_child_buffer {
    _Atomic uint64_t version; /* odd during a write */
    _Atomic uint64_t key;     /* the descent_task_key, or zero if the buffer is free */
    _Atomic uint64_t dropped; /* how many descendants were too short to be stored */
    /* In each ring, the descendants before this span number are in `spans` or in `dropped`. */
    _Atomic uint64_t saved_until[TIERS];
    _Atomic uint32_t count;
    _Atomic uint32_t is_unsure; /* a span was left out, as it may be another task's child */
    seg_offset next;            /* the slot's buffers, newest first */
    _Atomic uint64_t thread_name[SEG_NAME_WORDS];
    struct seg_child {
        struct seg_span span;
        struct seg_links links;
    } spans[];
};

static inline struct span_copy seg_slow_read_task(const struct seg_slow *slow)
{
    struct span_copy task = span_read(&slow->span, &slow->links, 0);
    task.is_leaf = seg_load(slow->is_leaf);
    return task;
}
