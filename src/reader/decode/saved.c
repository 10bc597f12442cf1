#include "reader/decode/saved.h"

enum { LARGEST_RING = 1 << 16, PART_SPANS = 256 };

struct ring_arrays ring_arrays_find(struct mapping *mapping, const struct seg_ring *ring)
{
    const seg_offset spans = seg_load(ring->spans), kins = seg_load(ring->kins);
    const uint64_t capacity = UINT64_C(1) << (spans & SEG_TAG_MASK);
    if (!spans || !mapping_expect(mapping, capacity <= LARGEST_RING, "a ring is too large"))
        return (struct ring_arrays){0};
    return (struct ring_arrays){
        mapping_at(mapping, seg_untag(spans), capacity * sizeof(struct seg_span)),
        kins ? mapping_at(mapping, seg_untag(kins), capacity * sizeof(struct seg_kin)) : NULL,
        capacity};
}

/* Spans are in the order of their ends, but for those whose given times broke the nesting. */
static bool ended_before(const struct seg_span *span, uint64_t since)
{
    return !(seg_load(span->what) & (SEG_SPAN_UNNESTED | SEG_WHAT_USER_CLOCK)) &&
           seg_load(span->start) + seg_load(span->duration) < since;
}

static bool ended_after(const struct seg_span *span, uint64_t until)
{
    return seg_load(span->start) + seg_load(span->duration) > until;
}

uint64_t rings_copy_add(struct rings_copy *copy, struct segment *segment, const struct slot *slot,
                        unsigned tier, uint64_t first, struct tick_range ends)
{
    const struct seg_ring *const ring = &slot->shared->rings[tier];
    const uint64_t head = seg_load(ring->head), asked = first;
    if (head <= first)
        return head;
    const struct ring_arrays arrays = ring_arrays_find(&segment->mapping, ring);
    const struct seg_span *const spans = arrays.spans;
    const uint64_t capacity = arrays.capacity;
    if (!spans)
        return head;

    /* What the slot's earlier threads left was rescued when it changed hands. */
    const uint64_t own = seg_load(ring->first);
    const uint64_t oldest = MAX(MAX(first, own), amount_subtract(head, capacity));
    uint64_t stop = head;
    while (stop > oldest && ended_after(&spans[(stop - 1) & (capacity - 1)], ends.until))
        stop--;
    for (first = stop;
         first > oldest && !ended_before(&spans[(first - 1) & (capacity - 1)], ends.since);)
        first--;
    const size_t base = copy->spans.count;
    vec_reserve(&copy->spans, base + (stop - first));
    vec_reserve(&copy->kins, base + (stop - first));
    for (uint64_t number = first; number < stop; number++) {
        const struct span_copy span = span_read(spans, arrays.kins, number & (capacity - 1));
        span_write(&copy->spans.items[copy->spans.count++], &copy->kins.items[copy->kins.count++],
                   &span);
    }
    if (seg_load(slot->shared->serial) != slot->serial)
        return asked;

    const uint64_t overwritten = amount_subtract(seg_load(ring->head), capacity - 1);
    const uint64_t intact = CLAMP(overwritten, first, stop);
    for (size_t at = intact - first; at < stop - first; at += PART_SPANS) {
        struct ring_part *const part =
            vec_push(&copy->parts, (struct ring_part){slot, tier, first + at, base + at,
                                                      .count = MIN(stop - first - at, PART_SPANS)});
        kin_summarize(&part->summary, &copy->spans.items[part->first],
                      &copy->kins.items[part->first], part->count);
    }
    return head;
}

bool rings_copy_has_descendant(const struct rings_copy *copy, const struct span_copy *task)
{
    VEC_EACH (part, &copy->parts) {
        const size_t count = kin_may_descend(task, &part->summary) ? part->count : 0;
        for (size_t i = 0; i < count; i++) {
            const struct span_copy span = rings_copy_at(copy, part->first + i);
            if (kin_descends(task, &span))
                return true;
        }
    }
    return false;
}

void rings_copy_free(struct rings_copy *copy)
{
    vec_free(&copy->spans);
    vec_free(&copy->kins);
    vec_free(&copy->parts);
}

struct map sheaves_find(struct segment *segment)
{
    struct map sheaves = {0};
    VEC_EACH (slot, &segment->slots) {
        for (seg_offset offset = seg_load(slot->shared->sheaves); offset;) {
            const struct seg_sheaf *const shared =
                MAPPING_AT(struct seg_sheaf, &segment->mapping, offset);
            const seg_offset next = shared ? shared->next : 0;
            if (!shared ||
                !mapping_expect(&segment->mapping, next < offset, "its lists run in a circle"))
                return sheaves;
            const uint64_t version = seg_load(shared->version), key = seg_load(shared->key);
            if (key)
                vec_push(MAP_GET(sheaf_list, &sheaves, key),
                         (struct sheaf){slot, shared, offset, version});
            offset = next;
        }
    }
    return sheaves;
}

void sheaves_free(struct map *sheaves)
{
    MAP_EACH (sheaf_list, list, sheaves)
        vec_free(list);
    map_free(sheaves);
}

const char *name_in_words(struct segment *segment, const _Atomic uint64_t words[SEG_NAME_WORDS])
{
    uint64_t copy[SEG_NAME_WORDS];
    for (int i = 0; i < SEG_NAME_WORDS; i++)
        copy[i] = seg_load(words[i]);
    return catalog_name(segment->catalog, (const char *)copy, LIMIT_THREAD_NAME_BYTES);
}
