#include "collector/core/record.h"

#include "collector/base/usage_reader.h"

enum { FIRST_RING_LOG2 = 4, RING_STEP_LOG2 = 2, LARGEST_RING_LOG2 = 12 };

/* A full ring has its oldest spans spilled a part at a time. */
enum { RING_PARTS = 4 };

void rings_start(struct span_rings *rings, struct seg_slot *shared,
                 const struct open_task_list *stack)
{
    rings->spill = (struct spill){.stack = stack, .writer.slot = shared};
    for (int tier = 0; tier < TIERS; tier++)
        rings->tiers[tier] = (struct span_ring){
            .shared = &shared->rings[tier], .spans = &rings->discarded_span, .capacity = 1};
}

/* Gives the ring a new array of links (the ids that relate each span to others), with a copy of the
 * first `kept` old ones. */
static bool make_links(struct span_ring *ring, size_t capacity, size_t kept,
                       enum alloc_priority priority)
{
    seg_offset offset = 0;
    struct seg_links *const links = memory_shared(capacity * sizeof *links, priority, &offset);
    if (!links)
        return false;
    for (size_t i = 0; i < kept; i++)
        links_write(&links[i], links_read(&ring->links[i]));
    ring->links = links;
    seg_store(ring->shared->links, offset | (seg_offset)__builtin_ctzll(capacity));
    return true;
}

/* A ring grows just before it would first wrap, so every span keeps its index. */
static void grow_ring(struct span_ring *ring, uint64_t head)
{
    const unsigned log2 =
        head ? (unsigned)__builtin_ctzll(ring->capacity) + RING_STEP_LOG2 : FIRST_RING_LOG2;
    seg_offset offset = 0;
    struct seg_span *spans =
        memory_shared(sizeof *spans << log2, head ? PRIORITY_LOW : PRIORITY_NORMAL, &offset);
    if (spans && ring->links && !make_links(ring, (size_t)1 << log2, head, PRIORITY_LOW))
        spans = NULL;

    ring->is_full_grown = !spans || log2 >= LARGEST_RING_LOG2;
    if (!spans)
        return;
    for (uint64_t i = 0; i < head; i++) {
        seg_store(spans[i].start, seg_load_relaxed(ring->spans[i].start));
        seg_store(spans[i].duration, seg_load_relaxed(ring->spans[i].duration));
        seg_store(spans[i].what, seg_load_relaxed(ring->spans[i].what));
    }
    ring->spans = spans;
    ring->capacity = (size_t)1 << log2;
    seg_store(ring->shared->spans, offset | log2);
}

static void spill_until(struct span_rings *rings, unsigned tier, uint64_t until)
{
    struct span_ring *const ring = &rings->tiers[tier];
    while (ring->spilled_until < until) {
        const size_t first = ring->spilled_until % ring->capacity;
        const uint64_t left = until - ring->spilled_until;
        const size_t count = left < ring->capacity - first ? left : ring->capacity - first;
        ring->spilled_until += count;
        spill_spans(&rings->spill, &(struct evicted_spans){ring->spans + first,
                                                           ring->links ? ring->links + first : NULL,
                                                           count, tier, ring->spilled_until});
    }
}

void rings_spill_all(struct span_rings *rings)
{
    for (unsigned tier = 0; tier < TIERS; tier++)
        spill_until(rings, tier, seg_load_relaxed(rings->tiers[tier].shared->head));
}

static void make_room_in_ring(struct span_rings *rings, unsigned tier)
{
    struct span_ring *const ring = &rings->tiers[tier];
    const uint64_t head = seg_load_relaxed(ring->shared->head);
    if (!ring->is_full_grown)
        grow_ring(ring, head);
    ring->next = ring->spans + head % ring->capacity;
    if (!ring->is_full_grown) {
        ring->stop = ring->spans + ring->capacity - 1;
        return;
    }
    const size_t part = (ring->capacity + RING_PARTS - 1) / RING_PARTS, room = part - head % part;
    ring->stop = ring->next + room;
    /* Readers distrust the span that is to be overwritten next, so that one is spilled too. */
    if (SLOW_IS_RETAINED && head + room >= ring->capacity)
        spill_until(rings, tier, head + room - ring->capacity + (ring->capacity > 1));
}

/* A string that is younger than KEEP_SECONDS may not have been read yet. */
enum { FIRST_STRINGS = 64, STRING_GROWTH = 8, MAX_STRINGS = 4096, KEEP_SECONDS = 10 };

static bool is_still_needed(const struct seg_seqlock_string *string, uint64_t head,
                            uint16_t seconds)
{
    const uint64_t key = seg_load_relaxed(string->key);
    return seg_load_relaxed(string->version) && head - seg_span_number(key) < MAX_STRINGS &&
           (uint16_t)(seconds - (key >> SEG_SPAN_NUMBER_BITS)) < KEEP_SECONDS;
}

static void grow_strings(struct span_metadata *store, struct seg_ring *ring)
{
    const size_t capacity = store->capacity ? store->capacity * STRING_GROWTH : FIRST_STRINGS;
    seg_offset offset = 0;
    struct seg_seqlock_string *const grown = memory_shared(
        capacity * sizeof *grown, store->capacity ? PRIORITY_LOWEST : PRIORITY_LOW, &offset);
    store->is_full_grown = !grown || capacity >= MAX_STRINGS;
    if (!grown)
        return;

    for (size_t i = 0; i < store->capacity; i++) {
        char text[LIMIT_METADATA_BYTES + 1];
        uint64_t key;
        if (seg_seqlock_string_read(&store->strings[i], &key, text))
            seg_seqlock_string_write(&grown[key & (capacity - 1)], key, text,
                                     seg_load_relaxed(store->strings[i].length));
    }
    store->strings = grown;
    store->capacity = capacity;
    seg_store(ring->metadata, offset | (seg_offset)__builtin_ctzll(capacity));
}

/* Stores the metadata of the span that `ring` takes next, if there is memory for it. */
static void store_span_metadata(struct span_metadata *store, struct seg_ring *ring,
                                const struct pair_list *metadata)
{
    const uint64_t head = seg_load_relaxed(ring->head);
    /* This time goes in the high bits of the string's key. It wraps, so only differences count. */
    const uint16_t seconds =
        (uint16_t)(store->is_full_grown ? 0
                                        : clock_read_ns(CLOCK_MONOTONIC_COARSE) / NS_PER_SECOND);
    while (!store->is_full_grown &&
           (!store->capacity ||
            is_still_needed(&store->strings[head & (store->capacity - 1)], head, seconds)))
        grow_strings(store, ring);
    if (store->capacity)
        seg_seqlock_string_write(&store->strings[head & (store->capacity - 1)],
                                 (uint64_t)seconds << SEG_SPAN_NUMBER_BITS | seg_span_number(head),
                                 metadata->bytes, metadata->length);
}

static void keep_metadata(struct span_rings *rings, const struct task_instance *instance,
                          uint64_t duration)
{
    const struct pair_list *const metadata = &instance->tags->metadata;
    node_keep_if_slowest(instance->node, duration, metadata->bytes, metadata->length);

    const unsigned tier = record_tier(duration);
    if (tier == 0 && instance->start_source < STAMP_GIVEN) {
        if (rings_are_flooded(rings, instance->start))
            return;
        budget_spend(&rings->short_metadata_due, instance->start, SHORT_METADATA_TICKS,
                     SHORT_METADATA_BURST + 1);
    }
    store_span_metadata(&rings->metadata[tier], rings->tiers[tier].shared, metadata);
}

uint64_t rings_nested_until(struct span_rings *rings)
{
    for (unsigned tier = 0; tier < TIERS; tier++)
        rings_include_newest_span(rings, tier);
    return rings->nested_until;
}

/* Fails, with a duration of zero, if the end precedes the start or a clock has no frequency. */
static ALWAYS_INLINE bool find_duration(const struct task_instance *instance, struct stamp end,
                                        uint64_t *duration)
{
    const int64_t start = (int64_t)instance->start;
    const int64_t finish = (int64_t)stamp_on(end, instance->node->key.clock);
    const bool is_valid =
        finish >= start && instance->start_source != STAMP_BAD && end.source != STAMP_BAD;
    *duration = is_valid ? (uint64_t)finish - (uint64_t)start : 0;
    return is_valid;
}

void record_if_slow(struct span_rings *rings, const struct task_instance *instance,
                    struct stamp end)
{
    const uint64_t now = end.clock || end.source == STAMP_READ_LATER ? ticks_now() : end.value;
    uint64_t duration;
    if (find_duration(instance, end, &duration) && slow_may_retain(instance->node, duration, now))
        slow_offer(&rings->spill.writer, instance, duration, now,
                   instance->start_source >= STAMP_GIVEN || end.source >= STAMP_GIVEN);
}

void record_statistics(struct path_node *node, uint64_t duration)
{
    const uint64_t pending = seg_load_relaxed(node->shared->stats.pending_duration);
    seg_store(node->shared->stats.pending_duration, duration + 1);
    if (pending)
        node_add_to_histogram(node, pending - 1);
    /*
     * A user clock can give any duration, so the total stops at half its range. Real time cannot
     * fill the other half, which lets the fast path add without a check.
     */
    const uint64_t total = seg_load_relaxed(node->shared->stats.total);
    const uint64_t room = total < INT64_MAX ? INT64_MAX - total : 0;
    record_duration(&node->shared->stats, duration, duration < room ? duration : room);
}

void record_without_span(struct path_node *node, uint64_t duration)
{
    record_statistics(node, duration);
    seg_increment(&node->shared->stats.count);
}

void rings_add_span(struct span_rings *rings, uint64_t start, uint64_t duration, uint64_t what,
                    struct span_links links)
{
    const unsigned tier = record_tier(duration);
    struct span_ring *const ring = &rings->tiers[tier];
    rings_include_newest_span(rings, tier);
    rings->heads_seen[tier]++;
    if (ring->next == ring->stop)
        make_room_in_ring(rings, tier);
    if (what & SEG_WHAT_ASYNC)
        rings->spill.has_async = true;
    if (what & (SEG_SPAN_GIVEN_TIME | SEG_WHAT_USER_CLOCK))
        rings->spill.has_linked_or_given = true;
    if (links.ids && (ring->links || make_links(ring, ring->capacity, 0, PRIORITY_LOW)))
        what |= record_links(rings, ring, links);
    else if (links.trace_id)
        slow_note_lost_links();
    record_span(ring, start, duration, what);
}

/* Call before the instance is counted, since readers watch the count. */
static void add_measures(const struct path_node *node, const struct seg_measures *measures,
                         uint64_t duration)
{
    for (enum measure i = 0; measures && i < MEASURE_COUNT; i++) {
        const uint64_t amount = seg_load_relaxed(measures->all[i]);
        seg_measures_add(&node->shared->measures, i,
                         i == SEG_UNMEASURED && amount > duration ? duration : amount);
    }
}

uint64_t record_precounted(struct span_rings *rings, const struct task_instance *instance,
                           struct stamp end)
{
    struct path_node *const node = instance->node;
    uint64_t duration;
    if (!find_duration(instance, end, &duration))
        node_warn(node, WARNING_BAD_CLOCK);

    uint64_t what = instance_what(instance);
    if (instance->start_source >= STAMP_GIVEN || end.source >= STAMP_GIVEN)
        what |= node->key.kind == KIND_TASK ? SEG_SPAN_GIVEN_TIME
                                            : SEG_SPAN_GIVEN_TIME | SEG_SPAN_UNNESTED;
    if (instance->unnested)
        what |= SEG_SPAN_UNNESTED;
    else if (node->key.kind == KIND_TASK)
        rings_raise_nested_until(rings, instance->start + duration);
    if (instance->has_metadata)
        what |= SEG_SPAN_HAS_METADATA;
    if (instance->tags)
        keep_metadata(rings, instance, duration);

    add_measures(node, instance->measures, duration);
    record_statistics(node, duration);
    rings_add_span(rings, instance->start, duration, what, instance->links);
    return duration;
}

void record_instance(struct span_rings *rings, const struct task_instance *instance,
                     struct stamp end)
{
    const uint64_t duration = record_precounted(rings, instance, end);
    seg_increment(&instance->node->shared->stats.count);

    /* Groups come last, and readers take them first, so they never add up to more than the row. */
    const struct task_tags *const tags = instance->tags;
    for (unsigned i = 0; tags && i < tags->count; i++) {
        struct path_node *const group = tags->all[i].group;
        if (!group)
            continue;
        node_keep_if_slowest(group, duration, tags->metadata.bytes, tags->metadata.length);
        add_measures(group, instance->measures, duration);
        record_without_span(group, duration);
    }
}
