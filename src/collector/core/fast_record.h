/*
 * Records an instance on the collector's own clock, when nothing has to be allocated for it. The
 * two find steps change nothing, and return false if the general path (record.h) has to record it.
 */
#pragma once

#include "collector/core/path_node.h"
#include "collector/core/record.h"

struct fast_record {
    const struct path_node *node;
    uint64_t start, duration;
    _Atomic uint64_t *bucket; /* of the instance before this one */
    struct span_ring *ring;
};

/*
 * A store whose address comes from the clock delays the next reading of the clock, which costs more
 * than all the rest. So an instance's duration is left pending in its node, and the next instance
 * puts it in the histogram. This finds the bucket of the pending duration.
 */
static ALWAYS_INLINE bool fast_record_find_bucket(struct fast_record *record,
                                                  const struct path_node *node)
{
    /*
     * `pending_duration` is 0 before the first instance. Subtracting 1 then selects the last block,
     * which is not allocated yet, so the general path runs.
     */
    const unsigned bucket =
        log_bucket(seg_load_relaxed(node->shared->stats.pending_duration) - 1, SEG_BUCKET_BITS);
    _Atomic uint64_t *const block = node->blocks[bucket / SEG_BLOCK_BUCKETS];
    if (unlikely(!block))
        return false;
    record->node = node;
    record->bucket = &block[bucket % SEG_BLOCK_BUCKETS];
    return true;
}

/* A branch chooses the ring of short spans, so that its address does not wait for the clock. */
static ALWAYS_INLINE bool fast_record_find_ring(struct fast_record *record,
                                                struct span_rings *rings, uint64_t start,
                                                uint64_t end)
{
    record->start = start;
    record->duration = end - start;
    record->ring = rings->tiers;
    if (unlikely(record->duration >> TIER_FIRST_LOG2)) {
        if ((int64_t)record->duration < 0)
            return false;
        record->ring += record_tier(record->duration);
    }
    return likely(record->ring->next != record->ring->stop) &&
           !slow_may_retain(record->node, record->duration, end);
}

static ALWAYS_INLINE void fast_record_count(const struct fast_record *record)
{
    struct seg_stats *const stats = &record->node->shared->stats;
    record_duration(stats, record->duration, record->duration);
    /* Release: a reader that sees the bucket grow (acquire in copy_stats) sees this replaced. */
    seg_store(stats->pending_duration, record->duration + 1);
    seg_increment(record->bucket);
    seg_increment(&stats->count);
}

/* Call once the task no longer shows as open, so that no reader sees it both open and counted. */
static ALWAYS_INLINE void fast_record_commit(const struct fast_record *record, uint64_t what)
{
    record_span(record->ring, record->start, record->duration, what);
    fast_record_count(record);
}
