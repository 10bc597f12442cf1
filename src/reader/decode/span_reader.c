/* Copies new spans out of the rings, and counts those that were overwritten or left unread. */
#include "reader/decode/ring_copy.h"
#include "segment/seqlock_string.h"

/* A binary search of the slot's own nodes, instead of the map of all, halves the cost of a poll. */
static const struct path *path_at(struct segment *segment, const struct known_slot *slot,
                                  seg_offset offset)
{
    const struct offset_path *found = slot->paths.items;
    for (size_t left = slot->paths.count; left > 1; left -= left / 2)
        found += found[left / 2].offset <= offset ? left / 2 : 0;
    if (found && found->offset == offset)
        return found->path;

    const struct known_node *const node = node_at(segment, offset);
    return node ? node->path : NULL;
}

/* The seqlock strings that hold the metadata of a ring's recent spans. */
struct ring_strings {
    const struct seg_seqlock_string *all; /* or null */
    uint64_t count;
};

static struct ring_strings strings_of(struct mapping *mapping, const struct seg_ring *ring)
{
    const seg_offset tagged = seg_load(ring->metadata);
    const uint64_t count = UINT64_C(1) << (tagged & SEG_TAG_MASK);
    if (!tagged || !mapping_expect(mapping, count <= MAX_RING_SPANS, "a ring is too large"))
        return (struct ring_strings){0};
    return (struct ring_strings){
        mapping_at(mapping, seg_untag(tagged), count * sizeof(struct seg_seqlock_string)), count};
}

static struct metadata *metadata_of(struct ring_strings texts, uint64_t number)
{
    char list[LIMIT_METADATA_BYTES + 1];
    uint64_t tag;
    return texts.all && seg_seqlock_string_read(&texts.all[number % texts.count], &tag, list) &&
                   seg_span_number(tag) == number
               ? metadata_of_list(list, LIMIT_METADATA_BYTES)
               : NULL;
}

/* Raises `range->first` to the first span that was still intact. */
static void add_spans(struct segment *segment, struct ring_range *range, struct update *update)
{
    const struct known_slot *const slot = range->slot;
    struct ring_copy copy = {0};
    ring_copy_append(&copy, &segment->mapping, range, 0);
    const struct ring_strings texts =
        strings_of(&segment->mapping, &slot->shared->rings[range->tier]);
    for (size_t i = 0; i < copy.spans.count; i++) {
        const struct span_copy raw = ring_copy_at(&copy, i);
        const struct path *const path = path_at(segment, slot, seg_untag(raw.what));
        if (!path)
            break;

        const struct clock_conversion *const conversion = conversion_of(segment, path);
        const int64_t begin_ns = ticks_to_time(conversion, raw.start);
        const int64_t end_ns = ticks_to_time(conversion, raw.start + raw.duration);
        const bool has_metadata = raw.what & SEG_SPAN_HAS_METADATA;
        struct metadata *const metadata =
            has_metadata ? metadata_of(texts, range->first + i) : NULL;
        const struct span *const span =
            vec_push(&update->spans, (struct span){.path = path,
                                                   .begin_ns = begin_ns,
                                                   .end_ns = MAX(end_ns, begin_ns),
                                                   .metadata = metadata,
                                                   .origin = (uint32_t)(raw.what >> 32),
                                                   .unnested = raw.what & SEG_SPAN_UNNESTED,
                                                   .metadata_lost = has_metadata && !metadata,
                                                   .id = links_id(raw.links),
                                                   .parent_id = links_parent_id(raw.links)});
        if (!(raw.what & SEG_SPAN_GIVEN))
            segment->seen_alive_ns = MAX(segment->seen_alive_ns, span->end_ns);
    }
    ring_copy_free(&copy);
}

static void poll_ring(struct segment *segment, struct known_slot *slot, uint32_t tier,
                      size_t allowance, struct update *update)
{
    const struct seg_ring *const ring = &slot->shared->rings[tier];
    const uint64_t head = seg_load(ring->head);
    uint64_t next = slot->next_span[tier];
    if (head <= next)
        return;

    /* The slot's earlier threads are no longer listed, so their unread spans count as lost. */
    const uint64_t own = slot->row ? CLAMP(seg_load(ring->first), next, head) : head;
    const int64_t since_ns = MAX(slot->spans_until_ns[tier], segment->identity.begin_ns);
    if (own > next) {
        const int64_t until_ns = slot->row ? slot->state.begin_ns : slot->state.end_ns;
        vec_push(&update->batches, (struct span_batch){.tier = tier,
                                                       .lost = {since_ns, MAX(until_ns, since_ns),
                                                                MIN(own - next, AMOUNT_MAX)}});
        next = own;
    }

    struct span_batch batch = {
        .thread = slot->row, .tier = tier, .first_span = update->spans.count};
    struct ring_range range = {slot, tier, MAX(next, amount_subtract(head, allowance)), head};
    add_spans(segment, &range, update);
    batch.span_count = update->spans.count - batch.first_span;

    const int64_t now_ns = slot->state.end_ns ? slot->state.end_ns : update->snapshot.time_ns;
    batch.lost.count = MIN(range.first - next, AMOUNT_MAX);
    batch.lost.begin_ns = MAX(since_ns, slot->state.begin_ns);
    batch.lost.end_ns = batch.span_count ? update->spans.items[batch.first_span].begin_ns : now_ns;
    batch.lost.end_ns = MAX(batch.lost.end_ns, batch.lost.begin_ns);
    if (batch.lost.count || batch.span_count)
        vec_push(&update->batches, batch);

    slot->next_span[tier] = head;
    slot->spans_until_ns[tier] =
        batch.span_count ? MIN(vec_last(&update->spans)->end_ns, now_ns) : now_ns;
}

static uint64_t unread_in(const struct known_slot *slot, uint32_t tier)
{
    return amount_subtract(seg_load(slot->shared->rings[tier].head), slot->next_span[tier]);
}

/* A limit on the spans from each ring, such that all rings together stay within the budget. */
static size_t fair_allowance(const struct segment *segment, uint32_t tier, size_t budget)
{
    size_t allowance = MAX_RING_SPANS;
    for (; allowance > 1; allowance /= 2) {
        size_t total = 0;
        VEC_EACH (slot, &segment->slots)
            total += MIN(unread_in(slot, tier), allowance);
        if (total <= budget)
            break;
    }
    return allowance;
}

void spans_poll(struct segment *segment, size_t budget, struct update *update)
{
    for (uint32_t tier = TIERS; tier-- > 0;) {
        const size_t allowance =
            fair_allowance(segment, tier, amount_subtract(budget, update->spans.count));
        VEC_EACH (slot, &segment->slots)
            poll_ring(segment, slot, tier, allowance, update);
    }
}
