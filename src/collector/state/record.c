#include "collector/state/record.h"

#include "collector/base/clock.h"
#include "collector/base/compiler.h"
#include "collector/base/memory.h"
#include "collector/state/metadata.h"
#include "collector/state/node.h"
#include "segment/textbox.h"

enum { FIRST_RING_LOG2 = 4, RING_STEP_LOG2 = 2, LARGEST_RING_LOG2 = 12 };

void rings_start(struct rings *rings, struct seg_ring shared[TIERS])
{
    for (int tier = 0; tier < TIERS; tier++)
        rings->tiers[tier] =
            (struct ring){.shared = &shared[tier], .spans = &rings->nowhere, .capacity = 1};
}

/* A ring grows just before it would first wrap, so every span keeps its index. */
static void grow_ring(struct ring *ring, uint64_t head)
{
    const unsigned log2 =
        head ? (unsigned)__builtin_ctzll(ring->capacity) + RING_STEP_LOG2 : FIRST_RING_LOG2;
    seg_offset offset = 0;
    struct seg_span *const spans =
        memory_shared(sizeof *spans << log2, head ? NEED_DETAIL : NEED_PATH, &offset);

    ring->is_full_grown = !spans || log2 >= LARGEST_RING_LOG2;
    if (!spans)
        return;
    for (uint64_t i = 0; i < head; i++) {
        seg_store(spans[i].start, seg_own(ring->spans[i].start));
        seg_store(spans[i].duration, seg_own(ring->spans[i].duration));
        seg_store(spans[i].what, seg_own(ring->spans[i].what));
    }
    ring->spans = spans;
    ring->capacity = (size_t)1 << log2;
    seg_store(ring->shared->spans, offset | log2);
}

static void make_room_in_ring(struct ring *ring)
{
    const uint64_t head = seg_own(ring->shared->head);
    if (!ring->is_full_grown)
        grow_ring(ring, head);
    ring->next = ring->spans + head % ring->capacity;
    ring->stop = ring->spans + ring->capacity - !ring->is_full_grown;
}

/* Makes a block of textboxes on first use, and publishes it in `where`. */
static struct seg_textbox *textboxes_at(struct seg_textbox **textboxes, size_t count,
                                        _Atomic seg_offset *where)
{
    if (!*textboxes) {
        seg_offset offset = 0;
        *textboxes = memory_shared(count * sizeof **textboxes, NEED_DETAIL, &offset);
        seg_store(*where, offset);
    }
    return *textboxes;
}

/* Keeps the metadata of a node's slowest instance, and of spans above tier 0. True for a span. */
static bool keep_metadata(struct rings *rings, const struct instance *instance, uint64_t duration)
{
    const struct metadata *const metadata = instance->metadata;
    struct node *const node = instance->node;
    if (duration >= seg_own(node->shared->stats.max) &&
        textboxes_at(&node->slowest_metadata, 1, &node->shared->slowest_metadata))
        seg_textbox_write(node->slowest_metadata, duration, metadata->text, metadata->length);

    const unsigned tier = record_tier(duration);
    struct seg_ring *const ring = rings->tiers[tier].shared;
    if (tier == 0 || !textboxes_at(&rings->textboxes[tier], SEG_RING_TEXTBOXES, &ring->notes))
        return false;
    const uint64_t head = seg_own(ring->head);
    seg_textbox_write(&rings->textboxes[tier][head % SEG_RING_TEXTBOXES], head, metadata->text,
                      metadata->length);
    return true;
}

static ALWAYS_INLINE uint64_t duration_of(const struct instance *instance, struct stamp end)
{
    const int64_t start = (int64_t)instance->start;
    const int64_t finish = (int64_t)stamp_on(end, instance->node->key.clock);
    if (finish >= start && instance->start_source != STAMP_BAD && end.source != STAMP_BAD)
        return (uint64_t)finish - (uint64_t)start;
    node_warn(instance->node, WARNING_BAD_CLOCK);
    return 0;
}

void record_precounted(struct rings *rings, const struct instance *instance, struct stamp end)
{
    struct node *const node = instance->node;
    const uint64_t duration = duration_of(instance, end);

    uint64_t what = (uint64_t)instance->origin << 32 | node->offset;
    if (instance->unnested || instance->start_source >= STAMP_GIVEN || end.source >= STAMP_GIVEN)
        what |= SEG_SPAN_UNNESTED;
    if (instance->metadata && keep_metadata(rings, instance, duration))
        what |= SEG_SPAN_HAS_METADATA;

    const uint64_t waiting = seg_own(node->shared->stats.unbinned);
    seg_store(node->shared->stats.unbinned, duration + 1);
    if (waiting)
        node_bin(node, waiting - 1);
    /*
     * A user clock can give any duration, so the total stops at half its range. Real time cannot
     * fill the other half, which lets the fast path add without a check.
     */
    const uint64_t total = seg_own(node->shared->stats.total);
    const uint64_t room = total < INT64_MAX ? INT64_MAX - total : 0;
    record_duration(&node->shared->stats, duration, duration < room ? duration : room);

    struct ring *const ring = &rings->tiers[record_tier(duration)];
    if (ring->next == ring->stop)
        make_room_in_ring(ring);
    record_span(ring, instance->start, duration, what);
}

void record_instance(struct rings *rings, const struct instance *instance, struct stamp end)
{
    record_precounted(rings, instance, end);
    seg_increment(&instance->node->shared->stats.count);
}
