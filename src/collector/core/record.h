/*
 * Records an instance that has ended: it updates the statistics of its node, and adds a span for
 * the timeline. A slot has one ring of spans for each tier of duration, so that a flood of short
 * tasks never overwrites the long ones. Rings start small and grow. To spill is to save the spans
 * that are still needed before a ring overwrites them (spill.h). A span's `what` packs its thread,
 * its node and flags into one word.
 */
#pragma once

#include "collector/core/spill.h"

/* The private side of a seg_ring. */
struct span_ring {
    struct seg_span *next;
    struct seg_span *stop; /* where it must grow, wrap or spill before it takes another span */
    struct seg_ring *shared;
    struct seg_span *spans;
    struct seg_links *links; /* made when a span first has any */
    size_t capacity;
    uint64_t spilled_until; /* the number of the first span not yet passed to spill_spans */
    bool is_full_grown;
};

/*
 * The metadata of one ring's recent spans, in a ring of seqlock strings. It grows only if a string
 * would be overwritten before a viewer can read it.
 */
struct span_metadata {
    struct seg_seqlock_string *strings;
    size_t capacity;
    bool is_full_grown;
};

struct span_rings {
    struct span_ring tiers[TIERS];
    struct span_metadata metadata[TIERS];
    uint64_t short_metadata_due; /* see rings_are_flooded */
    uint64_t nested_until;       /* see rings_nested_until */
    uint64_t heads_seen[TIERS];  /* each ring's head when `nested_until` was last updated */
    struct spill spill;
    struct seg_span discarded_span; /* takes the spans of a ring that got no memory */
};

void rings_start(struct span_rings *rings, struct seg_slot *shared,
                 const struct open_task_list *stack);

/* For a slot whose thread is gone: readers no longer look in its rings. */
void rings_spill_all(struct span_rings *rings);

/* Retains the instance if it is slow. Call it while the task is still published as open. */
void record_if_slow(struct span_rings *rings, const struct task_instance *instance,
                    struct stamp end);

/* In ticks, a time by which every nested span so far has ended. */
uint64_t rings_nested_until(struct span_rings *rings);

/* Records an instance that ends at `end`, whatever its clocks, and makes room as needed. */
void record_instance(struct span_rings *rings, const struct task_instance *instance,
                     struct stamp end);

/* The same for an event, which was counted at its start. Returns its duration. */
uint64_t record_precounted(struct span_rings *rings, const struct task_instance *instance,
                           struct stamp end);

/* Counts an instance that has no span. */
void record_without_span(struct path_node *node, uint64_t duration);

/* The two halves of record_precounted, for callers that need them at different times. */
void record_statistics(struct path_node *node, uint64_t duration);
void rings_add_span(struct span_rings *rings, uint64_t start, uint64_t duration, uint64_t what,
                    struct span_links links);

/*
 * Copying metadata costs as much as a short task itself. So the spans of tier 0 keep theirs at a
 * limited rate, once a burst is used up. A slot that is over that rate is called flooded.
 */
enum { SHORT_METADATA_TICKS = 1 << 17, SHORT_METADATA_BURST = 4096 };

static ALWAYS_INLINE bool rings_are_flooded(const struct span_rings *rings, uint64_t now)
{
    return rings->short_metadata_due > now + (uint64_t)SHORT_METADATA_BURST * SHORT_METADATA_TICKS;
}

static ALWAYS_INLINE unsigned record_tier(uint64_t duration)
{
    return (unsigned)(duration >= UINT64_C(1) << TIER_FIRST_LOG2) +
           (duration >= UINT64_C(1) << (TIER_FIRST_LOG2 + TIER_STEP_LOG2)) +
           (duration >= UINT64_C(1) << (TIER_FIRST_LOG2 + 2 * TIER_STEP_LOG2));
}

static inline void rings_raise_nested_until(struct span_rings *rings, uint64_t ticks)
{
    if (ticks > rings->nested_until)
        rings->nested_until = ticks;
}

/* The fast path does not update `nested_until`, so this catches up from the ring's newest span. */
static ALWAYS_INLINE void rings_include_newest_span(struct span_rings *rings, unsigned tier)
{
    const struct span_ring *const ring = &rings->tiers[tier];
    const uint64_t head = seg_load_relaxed(ring->shared->head);
    if (head == rings->heads_seen[tier])
        return;
    rings->heads_seen[tier] = head;
    rings_raise_nested_until(rings, seg_load_relaxed(ring->next[-1].start) +
                                        seg_load_relaxed(ring->next[-1].duration));
}

/*
 * Adds `addition`, which is the duration unless the total would overflow, to the total, and updates
 * the extremes. The caller raises the count last, since readers watch the count.
 */
static ALWAYS_INLINE void record_duration(struct seg_stats *stats, uint64_t duration,
                                          uint64_t addition)
{
    seg_store(stats->total, seg_load_relaxed(stats->total) + addition);
    if (unlikely(duration < seg_load_relaxed(stats->min)))
        seg_store(stats->min, duration);
    if (unlikely(duration > seg_load_relaxed(stats->max)))
        seg_store(stats->max, duration);
}

/* Stores the next span's links, in a ring that has `links`. Returns a flag for its `what`. */
static ALWAYS_INLINE uint64_t record_links(struct span_rings *rings, const struct span_ring *ring,
                                           struct span_links links)
{
    links_write(&ring->links[seg_load_relaxed(ring->shared->head) & (ring->capacity - 1)], links);
    if (links.trace_id)
        rings->spill.has_linked_or_given = true;
    return SEG_SPAN_HAS_LINKS;
}

static ALWAYS_INLINE void record_span(struct span_ring *ring, uint64_t start, uint64_t duration,
                                      uint64_t what)
{
    struct seg_span *const span = ring->next++;
    _Atomic uint64_t *const head = &ring->shared->head;

    /* Release: a reader that sees any of these (acquire in copy_spans) sees the present head. */
    seg_store(span->start, start);
    seg_store(span->duration, duration);
    seg_store(span->what, what);
    seg_increment(head);
}

/*
 * Records an instance on the collector's own clock, when nothing has to be allocated for it. The
 * two find steps change nothing, and return false if record_instance has to record it.
 */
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
