/* Copies spans out of a thread's rings, while the thread may be overwriting them. */
#pragma once

#include "reader/decode/segment_state.h"
#include "segment/span_links.h"

enum { MAX_RING_SPANS = 1 << 16 };

/* Two parallel arrays, as in the segment. */
struct ring_copy {
    VEC(struct seg_span) spans;
    VEC(struct seg_links) links;
};

/* The spans of one ring from number `first` up to `head`, which was loaded from that ring. */
struct ring_range {
    const struct known_slot *slot;
    unsigned tier;
    uint64_t first, head;
};

/*
 * Appends the spans of the range that are still intact, and raises `range->first` to the first of
 * them. Spans that ended before `since_ticks` may be left out too.
 */
void ring_copy_append(struct ring_copy *copy, struct mapping *mapping, struct ring_range *range,
                      uint64_t since_ticks);
void ring_copy_free(struct ring_copy *copy);

static inline struct span_copy ring_copy_at(const struct ring_copy *copy, size_t index)
{
    return span_read(copy->spans.items, copy->links.items, index);
}
