/*
 * Before a ring overwrites spans, finds the retained and open tasks that those spans descend from,
 * and spills the spans to the child span buffers of those tasks. A ring does this for a quarter of
 * its spans at a time, so ending a task costs nothing more. A buffer holds the longest descendants
 * of one task on one slot, and counts the shorter ones. See segment/slow_layout.h for the design.
 */
#pragma once

#include "collector/core/slow_table.h"
#include "segment/span_links.h"

/* A thread's stack, or a block of async tasks. All are listed, so that a spill can visit them. */
struct open_task_list {
    struct open_task_list *next;
    const struct seg_open *_Atomic entries;
    _Atomic uint32_t count; /* stored after `entries`, and only grows */
    bool is_stack;          /* a stack ends at its first free entry */
};

/* Publishes the list, so fill it in first. */
void open_lists_add(struct open_task_list *list);

enum { CHILD_BUFFER_BUCKETS = 64 };

struct child_buffers {
    struct child_buffer *all, *free_small, *free_large;
    struct child_buffer *buckets[CHILD_BUFFER_BUCKETS]; /* a hash table, by the key of the task */
    uint32_t count;
    uint32_t takes_until_sweep; /* buffers to hand out before unneeded ones are freed */
};

/* Consecutive spans that a ring is about to overwrite. */
struct evicted_spans {
    const struct seg_span *spans;
    const struct seg_links *links; /* or null */
    size_t count;
    unsigned tier;
    uint64_t until; /* the number of the span after the last */
};

/* What one slot needs in order to spill. */
struct spill {
    /* Whether any span so far had a trace id or a time from the program; whether any was async. */
    bool has_linked_or_given, has_async;
    const struct open_task_list *stack;
    struct slow_writer writer;
    struct child_buffers buffers;
};

void spill_spans(struct spill *spill, const struct evicted_spans *evicted);
