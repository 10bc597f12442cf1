#include "collector/record.h"

#include "collector/process.h"
#include "segment/textbox.h"

enum { FIRST_RING_LOG2 = 4, RING_STEP_LOG2 = 2, LARGEST_RING_LOG2 = 12 };

/* The private side of a seg_earlier. */
struct earlier {
    struct seg_earlier *shared;
    seg_offset offset;
    _Atomic uint64_t *blocks[SEG_BLOCKS];
};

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

static _Atomic uint64_t *block_of(_Atomic uint64_t *blocks[SEG_BLOCKS],
                                  struct seg_histogram *shared, unsigned index, enum need need)
{
    if (!blocks[index]) {
        seg_offset offset = 0;
        blocks[index] = memory_shared(SEG_BLOCK_BUCKETS * sizeof(uint64_t), need, &offset);
        seg_store(shared->blocks[index], offset);
    }
    return blocks[index];
}

static ALWAYS_INLINE void bin(struct node *node, uint64_t duration)
{
    const unsigned bucket = log_bucket(duration, SEG_BUCKET_BITS);
    _Atomic uint64_t *const block =
        block_of(node->blocks, &node->shared->histogram, bucket / SEG_BLOCK_BUCKETS, NEED_VITAL);
    if (block)
        record_increment(&block[bucket % SEG_BLOCK_BUCKETS]);
}

/* Makes a block of notes on first use, and publishes it in `where`. */
static struct seg_textbox *notes_at(struct seg_textbox **notes, size_t count,
                                    _Atomic seg_offset *where)
{
    if (!*notes) {
        seg_offset offset = 0;
        *notes = memory_shared(count * sizeof **notes, NEED_DETAIL, &offset);
        seg_store(*where, offset);
    }
    return *notes;
}

/* Keeps the note if its instance is its node's slowest, or slow in itself. True for the latter. */
static bool keep_note(struct rings *rings, const struct instance *instance, uint64_t duration)
{
    const struct note *const note = instance->note;
    struct node *const node = instance->node;
    if (duration >= seg_own(node->shared->stats.max) &&
        notes_at(&node->slowest_metadata, 1, &node->shared->slowest_metadata))
        seg_textbox_write(node->slowest_metadata, duration, note->text, note->length);

    const unsigned tier = record_tier(duration);
    struct seg_ring *const ring = rings->tiers[tier].shared;
    if (tier == 0 || !notes_at(&rings->notes[tier], SEG_RING_TEXTBOXES, &ring->notes))
        return false;
    const uint64_t head = seg_own(ring->head);
    seg_textbox_write(&rings->notes[tier][head % SEG_RING_TEXTBOXES], head, note->text,
                      note->length);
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
    if (instance->note && keep_note(rings, instance, duration))
        what |= SEG_SPAN_HAS_METADATA;

    const uint64_t waiting = seg_own(node->shared->stats.unbinned);
    seg_store(node->shared->stats.unbinned, duration + 1);
    if (waiting)
        bin(node, waiting - 1);
    /* The total stops at half its range. Real time cannot fill the rest, so fast.h needs no check.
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
    record_increment(&instance->node->shared->stats.count);
}

static struct earlier *earlier_of(struct node *node)
{
    if (!node->earlier)
        node->earlier = memory_private(sizeof *node->earlier, NEED_PATH);
    struct earlier *const earlier = node->earlier;
    if (earlier && !earlier->shared) {
        earlier->shared = memory_shared(sizeof *earlier->shared, NEED_PATH, &earlier->offset);
        if (earlier->shared)
            seg_store(earlier->shared->stats.min, UINT64_MAX);
    }
    return earlier && earlier->shared ? earlier : NULL;
}

static bool set_aside(struct node *node)
{
    struct earlier *const earlier = earlier_of(node);
    if (!earlier)
        return false;

    for (unsigned index = 0; index < SEG_BLOCKS; index++) {
        if (!node->blocks[index])
            continue;
        if (!block_of(earlier->blocks, &earlier->shared->histogram, index, NEED_PATH))
            return false;
        for (unsigned i = 0; i < SEG_BLOCK_BUCKETS; i++)
            seg_store(earlier->blocks[index][i], seg_own(node->blocks[index][i]));
    }
    const struct seg_stats *const from = &node->shared->stats;
    struct seg_stats *const to = &earlier->shared->stats;
    if (seg_own(from->min) < seg_own(to->min))
        seg_store(to->min, seg_own(from->min));
    if (seg_own(from->max) > seg_own(to->max))
        seg_store(to->max, seg_own(from->max));
    seg_store(to->unbinned, seg_own(from->unbinned));
    seg_store(to->total, seg_own(from->total));
    seg_store(to->count, seg_own(from->count));
    seg_store(node->shared->earlier, earlier->offset);
    return true;
}

void record_hand_over(struct node *node, uint32_t serial)
{
    struct seg_node *const shared = node->shared;

    /* Without the memory the owner stays as it was, and the work shows under "exited threads". */
    if (seg_own(shared->stats.count) && !set_aside(node))
        return;
    /* Release: a reader that sees the new owner (acquire in node_poll) sees `earlier` complete. */
    seg_store(shared->owner, serial);
    seg_store(shared->stats.min, UINT64_MAX);
    seg_store(shared->stats.max, 0);
}
