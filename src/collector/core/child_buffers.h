/*
 * A slot's child span buffers. Each holds the longest descendants of one retained or open task,
 * from among the spans that the slot's rings have overwritten, and counts the shorter ones. Only
 * the slot's thread writes to them. See segment/slow_layout.h for the whole design.
 */
#pragma once

#include "collector/core/slow_table.h"

enum { CHILD_BUFFER_BUCKETS = 64 };

struct child_buffers {
    struct child_buffer *all, *free_small, *free_large;
    struct child_buffer *buckets[CHILD_BUFFER_BUCKETS]; /* a hash table, by the key of the task */
    uint32_t count;
    uint32_t takes_until_sweep;
};

/* Consecutive spans that a ring is about to overwrite. */
struct evicted_spans {
    const struct seg_span *spans;
    const struct seg_links *links; /* or null */
    size_t count;
    unsigned tier;
    uint64_t until; /* the number of the span after the last */
};

/* Saves the spans that descend from the task. With no memory for them, it notes the loss. */
void child_buffers_save(struct child_buffers *buffers, struct seg_slot *slot,
                        const struct span_copy *task, const struct evicted_spans *evicted,
                        const struct span_summary *summary);
