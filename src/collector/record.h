/* Recording an instance that has ended: its node's statistics, and a span for the timeline. */
#pragma once

#include "collector/clock.h"
#include "collector/tree.h"

/* Metadata that an open task has gathered. */
struct note {
    size_t length;
    char text[LIMIT_METADATA_BYTES + 1];
};

/* The private side of a seg_ring. */
struct ring {
    struct seg_span *next;
    struct seg_span *stop; /* where it must grow or wrap before it takes another span */
    struct seg_ring *shared;
    struct seg_span *spans;
    size_t capacity;
    bool is_full_grown;
};

struct rings {
    struct ring tiers[TIERS];
    struct seg_textbox *notes[TIERS];
    struct seg_span nowhere; /* takes the spans of a ring that got no memory */
};

struct instance {
    struct node *node;
    uint64_t start;
    uint32_t origin; /* serial of the thread that began it */
    enum stamp_source start_source;
    bool unnested;
    const struct note *note; /* or null */
};

void rings_start(struct rings *rings, struct seg_ring shared[TIERS]);

/* Records an instance that ends at `end`, whatever its clocks, and makes room as needed. */
void record_instance(struct rings *rings, const struct instance *instance, struct stamp end);

/* Does the same, for an instance that was counted when it began. */
void record_precounted(struct rings *rings, const struct instance *instance, struct stamp end);

/* Sets aside a node's statistics so far as the work of earlier threads. */
void record_hand_over(struct node *node, uint32_t serial);

static ALWAYS_INLINE unsigned record_tier(uint64_t duration)
{
    return (unsigned)(duration >= UINT64_C(1) << TIER_FIRST_LOG2) +
           (duration >= UINT64_C(1) << (TIER_FIRST_LOG2 + TIER_STEP_LOG2)) +
           (duration >= UINT64_C(1) << (TIER_FIRST_LOG2 + 2 * TIER_STEP_LOG2));
}

static ALWAYS_INLINE void record_increment(_Atomic uint64_t *count)
{
    seg_store(*count, seg_own(*count) + 1);
}

/* All but the count, which the caller stores last: it tells readers to look at the rest. */
static ALWAYS_INLINE void record_duration(struct seg_stats *stats, uint64_t duration,
                                          uint64_t addition)
{
    seg_store(stats->total, seg_own(stats->total) + addition);
    if (unlikely(duration < seg_own(stats->min)))
        seg_store(stats->min, duration);
    if (unlikely(duration > seg_own(stats->max)))
        seg_store(stats->max, duration);
}

static ALWAYS_INLINE void record_span(struct ring *ring, uint64_t start, uint64_t duration,
                                      uint64_t what)
{
    struct seg_span *const span = ring->next++;
    _Atomic uint64_t *const head = &ring->shared->head;

    /* Release: a reader that sees one of these (acquire in copy_spans) sees the head that led here.
     */
    seg_store(span->start, start);
    seg_store(span->duration, duration);
    seg_store(span->what, what);
    record_increment(head);
}
