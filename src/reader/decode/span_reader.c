/* Copies new spans out of the rings, and counts those that were overwritten or left unread. */
#include "reader/decode/segment_state.h"

enum { MAX_RING_SPANS = 1 << 16 };

/* Spans are in order of their ends, except where the program gave times that break the order. */
static bool ended_before(const struct seg_span *span, uint64_t ticks)
{
    return !(seg_load(span->what) & (SEG_SPAN_UNNESTED | SEG_WHAT_USER_CLOCK)) &&
           seg_load(span->start) + seg_load(span->duration) < ticks;
}

uint64_t spans_copy(struct mapping *mapping, const struct known_slot *slot, unsigned tier,
                    uint64_t first, uint64_t head, uint64_t since_ticks, span_copies *copies)
{
    const struct seg_ring *const ring = &slot->shared->rings[tier];
    const seg_offset spans_at = seg_load(ring->spans), links_at = seg_load(ring->links);
    const uint64_t capacity = UINT64_C(1) << (spans_at & SEG_TAG_MASK);
    if (first >= head ||
        !mapping_expect(mapping, capacity <= MAX_RING_SPANS, "a ring is too large"))
        return head;
    const struct seg_span *const spans =
        mapping_optional(mapping, seg_untag(spans_at), capacity * sizeof *spans);
    const struct seg_links *const links =
        mapping_optional(mapping, seg_untag(links_at), capacity * sizeof *links);
    if (!spans)
        return head;

    const uint64_t oldest = MAX(first, amount_subtract(head, capacity));
    first = since_ticks ? head : oldest;
    while (first > oldest && !ended_before(&spans[(first - 1) & (capacity - 1)], since_ticks))
        first--;
    const size_t base = copies->count;
    vec_reserve(copies, base + (head - first));
    for (uint64_t number = first; number < head; number++)
        copies->items[copies->count++] = span_read(spans, links, number & (capacity - 1));

    /* If the thread overwrote a span during the copy, the head shows it by now. */
    const uint64_t oldest_intact = amount_subtract(seg_load(ring->head), capacity - 1);
    const bool is_same_thread = seg_load(slot->shared->serial) == slot->serial;
    const uint64_t intact = is_same_thread ? CLAMP(oldest_intact, first, head) : head;
    vec_remove(copies, base, intact - first);
    return intact;
}

/* A binary search of the slot's own nodes, instead of the map of all, halves the cost of a poll. */
static const struct path *path_at(struct segment *segment, const struct known_slot *slot,
                                  seg_offset offset)
{
    const struct listed_node *found = slot->nodes.items;
    for (size_t left = slot->nodes.count; left > 1; left -= left / 2)
        found += found[left / 2].offset <= offset ? left / 2 : 0;
    if (found && found->offset == offset)
        return found->path;

    const struct known_node *const node = node_at(segment, offset);
    return node ? node->path : NULL;
}

/* Null if the string has since been given to a later span. */
static struct metadata *metadata_of(const struct seg_seqlock_string *string, uint64_t number)
{
    char list[LIMIT_METADATA_BYTES + 1];
    uint64_t key;
    if (!seg_seqlock_string_read(string, &key, list) || seg_span_number(key) != number)
        return NULL;
    return metadata_of_list(list, LIMIT_METADATA_BYTES);
}

/* Returns the number of the first span that was still intact. */
static uint64_t add_spans(struct segment *segment, const struct known_slot *slot, unsigned tier,
                          uint64_t first, uint64_t head, struct update *update)
{
    struct mapping *const mapping = &segment->mapping;
    span_copies copies = {0};
    first = spans_copy(mapping, slot, tier, first, head, 0, &copies);

    const seg_offset texts_offset = seg_load(slot->shared->rings[tier].metadata);
    const uint64_t text_count = UINT64_C(1) << (texts_offset & SEG_TAG_MASK);
    const struct seg_seqlock_string *texts = NULL;
    if (mapping_expect(mapping, text_count <= MAX_RING_SPANS, "a ring is too large"))
        texts = mapping_optional(mapping, seg_untag(texts_offset), text_count * sizeof *texts);

    vec_reserve(&update->spans, update->spans.count + copies.count);
    for (size_t i = 0; i < copies.count; i++) {
        const struct span_copy *const copy = &copies.items[i];
        const struct path *const path = path_at(segment, slot, seg_untag(copy->what));
        if (!path)
            break;
        const struct clock_conversion *const conversion = conversion_of(segment, path);
        const int64_t begin_ns = ticks_to_time(conversion, copy->start);
        const int64_t end_ns = ticks_to_time(conversion, copy->start + copy->duration);
        struct span *const span = &update->spans.items[update->spans.count++];
        *span = (struct span){path,
                              begin_ns,
                              MAX(end_ns, begin_ns),
                              .origin = (uint32_t)(copy->what >> 32),
                              .unnested = copy->what & SEG_SPAN_UNNESTED,
                              .id = links_id(copy->links),
                              .parent_id = links_parent_id(copy->links)};
        if (copy->what & SEG_SPAN_HAS_METADATA) {
            span->metadata =
                texts ? metadata_of(&texts[(first + i) % text_count], first + i) : NULL;
            span->metadata_lost = !span->metadata;
        }
        if (!(copy->what & SEG_SPAN_GIVEN_TIME))
            segment->seen_alive_ns = MAX(segment->seen_alive_ns, span->end_ns);
    }
    vec_free(&copies);
    return first;
}

static void poll_ring(struct segment *segment, struct known_slot *slot, uint32_t tier,
                      size_t span_limit, struct update *update)
{
    const struct seg_ring *const ring = &slot->shared->rings[tier];
    const uint64_t head = seg_load(ring->head);
    uint64_t next = slot->next_span[tier];
    if (head <= next)
        return;

    /* The slot's earlier threads are no longer listed, so their unread spans count as lost. */
    const uint64_t own_first = slot->row ? CLAMP(seg_load(ring->first), next, head) : head;
    const int64_t since_ns = MAX(slot->spans_until_ns[tier], segment->identity.begin_ns);
    if (own_first > next) {
        const int64_t until_ns = slot->row ? slot->state.begin_ns : slot->state.end_ns;
        vec_push(&update->batches,
                 (struct span_batch){.tier = tier,
                                     .lost = {since_ns, MAX(until_ns, since_ns),
                                              MIN(own_first - next, AMOUNT_MAX)}});
        next = own_first;
    }

    struct span_batch batch = {
        .thread = slot->row, .tier = tier, .first_span = update->spans.count};
    const uint64_t first =
        add_spans(segment, slot, tier, MAX(next, amount_subtract(head, span_limit)), head, update);
    batch.span_count = update->spans.count - batch.first_span;

    const int64_t now_ns = slot->state.end_ns ? slot->state.end_ns : update->snapshot.time_ns;
    batch.lost.count = MIN(first - next, AMOUNT_MAX);
    batch.lost.begin_ns = MAX(since_ns, slot->state.begin_ns);
    batch.lost.end_ns = batch.span_count ? update->spans.items[batch.first_span].begin_ns : now_ns;
    batch.lost.end_ns = MAX(batch.lost.end_ns, batch.lost.begin_ns);
    if (batch.lost.count || batch.span_count)
        vec_push(&update->batches, batch);

    slot->next_span[tier] = head;
    slot->spans_until_ns[tier] =
        batch.span_count ? MIN(vec_last(&update->spans)->end_ns, now_ns) : now_ns;
}

/* A limit on the spans from each ring, such that all rings together stay within the budget. */
static size_t span_limit_per_ring(const struct segment *segment, uint32_t tier, size_t budget)
{
    size_t span_limit = MAX_RING_SPANS;
    for (; span_limit > 1; span_limit /= 2) {
        size_t total = 0;
        VEC_EACH (slot, &segment->slots) {
            const uint64_t head = seg_load(slot->shared->rings[tier].head);
            total += MIN(amount_subtract(head, slot->next_span[tier]), span_limit);
        }
        if (total <= budget)
            break;
    }
    return span_limit;
}

void spans_poll(struct segment *segment, size_t budget, struct update *update)
{
    for (uint32_t tier = TIERS; tier-- > 0;) {
        const size_t span_limit =
            span_limit_per_ring(segment, tier, amount_subtract(budget, update->spans.count));
        VEC_EACH (slot, &segment->slots)
            poll_ring(segment, slot, tier, span_limit, update);
    }
}
