#include "reader/decode/ring_copy.h"

/* Spans are in order of their ends, except where the program gave times that break the order. */
static bool ended_before(const struct seg_span *span, uint64_t ticks)
{
    return !(seg_load(span->what) & (SEG_SPAN_UNNESTED | SEG_WHAT_USER_CLOCK)) &&
           seg_load(span->start) + seg_load(span->duration) < ticks;
}

void ring_copy_append(struct ring_copy *copy, struct mapping *mapping, struct ring_range *range,
                      uint64_t since_ticks)
{
    const struct seg_ring *const ring = &range->slot->shared->rings[range->tier];
    const seg_offset spans_at = seg_load(ring->spans), links_at = seg_load(ring->links);
    const uint64_t head = range->head, capacity = UINT64_C(1) << (spans_at & SEG_TAG_MASK);
    const uint64_t oldest = MAX(range->first, amount_subtract(head, capacity));
    range->first = head;
    if (oldest >= head || !spans_at ||
        !mapping_expect(mapping, capacity <= MAX_RING_SPANS, "a ring is too large"))
        return;
    const struct seg_span *const spans =
        mapping_at(mapping, seg_untag(spans_at), capacity * sizeof *spans);
    const struct seg_links *const links =
        links_at ? mapping_at(mapping, seg_untag(links_at), capacity * sizeof *links) : NULL;
    if (!spans)
        return;

    uint64_t first = since_ticks ? head : oldest;
    while (first > oldest && !ended_before(&spans[(first - 1) & (capacity - 1)], since_ticks))
        first--;
    const size_t base = copy->spans.count;
    vec_reserve(&copy->spans, base + (head - first));
    vec_reserve(&copy->links, base + (head - first));
    for (uint64_t number = first; number < head; number++) {
        /* Acquire: if this span is from the next lap, the head that is loaded below shows it. */
        const struct span_copy span = span_read(spans, links, number & (capacity - 1));
        span_write(&copy->spans.items[copy->spans.count++], &copy->links.items[copy->links.count++],
                   &span);
    }
    const uint64_t oldest_intact = amount_subtract(seg_load(ring->head), capacity - 1);
    if (seg_load(range->slot->shared->serial) == range->slot->serial)
        range->first = CLAMP(oldest_intact, first, head);
    vec_remove(&copy->spans, base, range->first - first);
    vec_remove(&copy->links, base, range->first - first);
}

void ring_copy_free(struct ring_copy *copy)
{
    vec_free(&copy->spans);
    vec_free(&copy->links);
}
