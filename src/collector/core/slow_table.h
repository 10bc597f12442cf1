/*
 * Chooses the slow instances to retain, in one table for the whole process.
 *
 * A row retains its three slowest instances. Of the others it retains the slowest of the present
 * period, which lasts about two minutes, and the slowest of the period before if that was slower.
 * When the table is full, the shortest instance of any row is evicted.
 *
 * Each node caches the duration that an instance must exceed, its slow threshold, so an ordinary
 * end only makes two comparisons. Entries are claimed by compare-and-swap, with no lock.
 */
#pragma once

#include "collector/base/stamp.h"
#include "collector/core/task_tags.h"
#include "segment/slow_layout.h"

/* The benchmark builds a collector without slow instances, to measure what they cost. */
#ifndef SLOW_IS_RETAINED
#define SLOW_IS_RETAINED 1
#endif

/* An instance that has ended, and is being recorded. */
struct task_instance {
    struct path_node *node;
    uint64_t start;
    uint32_t begin_serial; /* serial of the thread that began it */
    enum timestamp_source start_source;
    bool unnested; /* its given times or its end broke the nesting of its thread's spans */
    bool has_metadata;
    struct task_tags *tags;              /* its metadata; null if it has none, or that was lost */
    const struct seg_measures *measures; /* or null */
    struct span_links links;
};

/* The `what` of the instance's span: its beginning thread, its node and the node's flags. */
static inline uint64_t instance_what(const struct task_instance *instance)
{
    return (uint64_t)instance->begin_serial << 32 | (uint32_t)instance->node->what;
}

/* What one slot needs in order to write to the table. */
struct slow_writer {
    struct seg_slot *slot;
    uint64_t retained_until; /* the latest end of a retained instance that may have nested tasks */
    uint64_t offers_due;     /* the state of the rate limit on slow_offer; see budget_allows */
};

/* Whether an instance that ends at `now`, in ticks, should go to slow_offer. Few do. */
static ALWAYS_INLINE bool slow_may_retain(const struct path_node *node, uint64_t duration,
                                          uint64_t now)
{
    return SLOW_IS_RETAINED &&
           unlikely(duration > node->slow_threshold || now >= node->slow_threshold_expiry);
}

/*
 * Retains the instance if it is slow enough, and sets the node's slow threshold. Call this while
 * the task still shows as open, so that other threads always find the task open or retained.
 * `is_given` says that the program gave its start or its end.
 */
void slow_offer(struct slow_writer *writer, const struct task_instance *instance, uint64_t duration,
                uint64_t now, bool is_given);

typedef void task_visitor(void *context, const struct span_copy *task);

/* Visits the retained instances that ended at `since` or later. */
void slow_visit(uint64_t since, task_visitor *visit, void *context);

/* These three tell readers that descendants may have been lost without being counted. */

/* Descendants of the task that began at `start` got no buffer. */
void slow_note_loss(uint64_t start);
/* A span with a trace id has just been recorded without its links, for want of memory. */
void slow_note_lost_links(void);
/* A ring is overwriting spans that have trace ids. */
void slow_note_evicted_links(const struct span_summary *summary);

/* Stores the name of the slot's thread, which must be the caller or have exited. */
void slow_store_thread_name(const struct seg_slot *slot, _Atomic uint64_t words[SEG_NAME_WORDS]);
