/*
 * Finds what a node's statistics have gained since the last poll, and emits that as a change. If
 * the slot was reused meanwhile, the gain up to the node's baseline (its statistics when the
 * present thread took it over) goes to the exited threads.
 */
#include "reader/decode/segment_state.h"

enum { BLOCK_BYTES = SEG_BLOCK_BUCKETS * sizeof(uint64_t) };

/* A private copy, so that it can be checked before any of it is used. */
struct stats_copy {
    uint64_t count, total, min, max;
    union measures measures;
    uint32_t has_block; /* a bit for each block of `buckets` that is filled in */
    uint64_t buckets[SEG_HISTOGRAM_BLOCKS][SEG_BLOCK_BUCKETS];
};

/* The next two functions fill in their argument, because returning the union is slower. */
void measures_copy(union measures *copy, const struct seg_measures *shared)
{
    for (int i = 0; i < MEASURE_COUNT; i++)
        copy->all[i] = seg_load(shared->all[i]);
}

void measures_convert(union measures *measures, const struct segment *segment,
                      const struct path *path, uint64_t total_ns)
{
    const struct clock_conversion *const conversion = conversion_of(segment, path);
    for (enum measure i = 0; i < MEASURE_COUNT; i++)
        if (measures->all[i])
            measures->all[i] = measure_is_duration(i)
                                   ? ticks_to_duration(conversion, measures->all[i])
                                   : MIN(measures->all[i], AMOUNT_MAX);
    measures->measured_ns =
        is_measured(segment, path) ? amount_subtract(total_ns, measures->all[SEG_UNMEASURED]) : 0;
}

static void add_to_bucket(struct stats_copy *copy, uint64_t duration)
{
    const unsigned bucket = log_bucket(duration, SEG_BUCKET_BITS);
    const unsigned block = bucket / SEG_BLOCK_BUCKETS;
    if (!(copy->has_block >> block & 1))
        memset(copy->buckets[block], 0, BLOCK_BYTES);
    copy->has_block |= 1U << block;
    copy->buckets[block][bucket % SEG_BLOCK_BUCKETS]++;
}

static void copy_stats(struct mapping *mapping, const struct seg_stats *stats,
                       const struct seg_histogram *shared, const struct seg_measures *measures,
                       struct stats_copy *copy)
{
    /* Acquire: the count is stored last, so the rest is at least as new as it. */
    copy->count = seg_load(stats->count);
    copy->total = seg_load(stats->total);
    copy->min = seg_load(stats->min);
    copy->max = seg_load(stats->max);
    measures_copy(&copy->measures, measures);
    copy->has_block = 0;
    for (int block = 0; block < SEG_HISTOGRAM_BLOCKS; block++) {
        const seg_offset offset = seg_load(shared->blocks[block]);
        const _Atomic uint64_t *const counts =
            offset ? mapping_at(mapping, offset, BLOCK_BYTES) : NULL;
        if (!counts)
            continue;
        copy->has_block |= 1U << block;
#pragma GCC unroll 8
        for (int i = 0; i < SEG_BLOCK_BUCKETS; i++)
            copy->buckets[block][i] = seg_load(counts[i]);
    }
    const uint64_t pending = seg_load(stats->pending_duration);
    if (pending)
        add_to_bucket(copy, pending - 1);
}

/* Appends the buckets that have grown, converted to the model's buckets of nanoseconds. */
static void emit_buckets(const struct clock_conversion *conversion, struct known_node *node,
                         const struct stats_copy *copy, histogram *gained)
{
    const size_t first = gained->count;
    for (uint32_t left = copy->has_block; left; left &= left - 1) {
        const unsigned block = (unsigned)__builtin_ctz(left);
        if (!node->buckets[block])
            node->buckets[block] = xzalloc(1, BLOCK_BYTES);
        uint64_t *const before = node->buckets[block];
        const uint64_t *const counts = copy->buckets[block];
        /* A branch on whether a bucket has grown would be unpredictable, so a mask is built. */
        uint32_t grown = 0;
        for (unsigned i = SEG_BLOCK_BUCKETS; i-- > 0;)
            grown = 2 * grown + ((int64_t)(counts[i] - before[i]) > 0);

        for (; grown; grown &= grown - 1) {
            const unsigned i = (unsigned)__builtin_ctz(grown);
            const unsigned bucket = block * SEG_BLOCK_BUCKETS + i;
            if (bucket > log_bucket(UINT64_MAX, SEG_BUCKET_BITS))
                break;
            const uint64_t ns =
                ticks_to_duration(conversion, log_bucket_value(bucket, SEG_BUCKET_BITS));
            histogram_append(gained, first, log_bucket(ns, BUCKET_BITS), counts[i] - before[i]);
            before[i] = counts[i];
        }
    }
}

/* Emits whatever the copy has beyond what was emitted before. */
static struct change *add_change(const struct segment *segment, struct known_node *node,
                                 const struct stats_copy *copy, uint32_t thread,
                                 struct update *update)
{
    const struct clock_conversion *const conversion = conversion_of(segment, node->path);
    const uint64_t total_ns = ticks_to_duration(conversion, copy->total);
    vec_reserve(&update->changes, update->changes.count + 1);
    struct change *const change = &update->changes.items[update->changes.count++];
    *change = (struct change){
        .path = node->path,
        .thread = thread,
        .warnings = node->warnings,
        .totals = {.count = MIN(amount_subtract(copy->count, node->count), AMOUNT_MAX),
                   .sum_ns = amount_subtract(total_ns, node->total_ns)},
        .min_ns = copy->min == UINT64_MAX ? NO_MIN : ticks_to_duration(conversion, copy->min),
        .max_ns = ticks_to_duration(conversion, copy->max),
        .first_bucket = update->buckets.count,
    };
    union measures *const gained = &change->totals.measures;
    *gained = copy->measures;
    measures_convert(gained, segment, node->path, total_ns);
    for (int i = 0; i < MEASURE_COUNT; i++) {
        gained->all[i] = amount_subtract(gained->all[i], node->measures.all[i]);
        node->measures.all[i] += gained->all[i];
    }
    emit_buckets(conversion, node, copy, &update->buckets);
    change->bucket_count = update->buckets.count - change->first_bucket;
    node->count = MAX(node->count, copy->count);
    node->total_ns = MAX(node->total_ns, total_ns);
    return change;
}

static void add_slowest_metadata(struct segment *segment, struct known_node *node,
                                 struct change *change)
{
    const struct seg_seqlock_string *const string = MAPPING_OPTIONAL(
        struct seg_seqlock_string, &segment->mapping, seg_load(node->shared->slowest_metadata));
    const uint64_t version = string ? seg_load(string->version) : node->metadata_version;
    uint64_t duration;
    if (version != node->metadata_version &&
        (change->metadata = metadata_read(string, &duration))) {
        node->metadata_version = version;
        change->metadata_ns = ticks_to_duration(conversion_of(segment, node->path), duration);
    }
}

void node_poll(struct segment *segment, const struct known_slot *slot, struct known_node *node,
               struct update *update)
{
    const struct seg_node *const shared = node->shared;
    const uint32_t owner = seg_load(shared->owner);
    const uint32_t warnings = seg_load(shared->warnings) & ((1U << COLLECTOR_WARNINGS) - 1);
    /* An event is counted at its start and timed at its end, so it is polled every time. */
    const bool is_event = node->path->key.kind == KIND_EVENT && seg_load(shared->stats.count);
    const bool has_new_warnings = warnings != node->warnings;
    if (seg_load(shared->stats.count) == node->count && !has_new_warnings && !is_event)
        return;

    static struct stats_copy baseline, now;
    const seg_offset baseline_offset = owner != node->owner ? seg_load(shared->earlier) : 0;
    const struct seg_baseline *const earlier =
        MAPPING_OPTIONAL(struct seg_baseline, &segment->mapping, baseline_offset);
    if (earlier)
        copy_stats(&segment->mapping, &earlier->stats, &earlier->histogram, &earlier->measures,
                   &baseline);
    copy_stats(&segment->mapping, &shared->stats, &shared->histogram, &shared->measures, &now);

    /* If a new thread took the slot during this poll, the next poll emits these counts. */
    const bool has_newer_owner = owner != slot->serial && owner == seg_load(slot->shared->serial);
    if (!mapping_is_intact(&segment->mapping) ||
        (segment->process.alive && (has_newer_owner || owner != seg_load(shared->owner))))
        return;

    node->owner = owner;
    if (earlier && baseline.count > node->count)
        add_change(segment, node, &baseline, EXITED_THREADS, update);
    /* An event that had not ended when its process did counts as an instant. */
    const uint32_t pending =
        is_event && !segment->process.alive ? seg_load(shared->pending_events) : 0;
    for (uint32_t i = 0; i < MIN(pending, SEG_MAX_PENDING_EVENTS); i++) {
        add_to_bucket(&now, 0);
        now.min = 0;
    }

    node->warnings = warnings;
    const uint32_t thread = owner == slot->serial ? slot->row : EXITED_THREADS;
    struct change *const change = add_change(segment, node, &now, thread, update);
    add_slowest_metadata(segment, node, change);
    if (memcmp(&change->totals, &(struct totals){0}, sizeof change->totals) == 0 &&
        !change->bucket_count && !change->metadata && !has_new_warnings)
        update->changes.count--;
}
