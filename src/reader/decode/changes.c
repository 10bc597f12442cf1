/* Finds what a node has gained since the last poll, and whose work that was. */
#include "reader/decode/state.h"
#include "segment/textbox.h"
#include "util/text.h"

/* A private copy, so that it can be checked before any of it is used. */
struct copy {
    uint64_t count, total, min, max;
    union measures measures;
    uint32_t has_block; /* a bit for each */
    uint64_t buckets[SEG_BLOCKS][SEG_BLOCK_BUCKETS];
};

union measures measures_copy(const struct seg_measures *shared)
{
    union measures measures;
    for (int i = 0; i < MEASURE_COUNT; i++)
        measures.all[i] = seg_load(shared->all[i]);
    return measures;
}

union measures measures_convert(const struct segment *segment, const struct path *path,
                                union measures measures, uint64_t total_ns)
{
    const struct clock_line *const line = line_of(segment, path);
    for (enum measure i = 0; i < MEASURE_COUNT; i++)
        measures.all[i] = measure_is_duration(i) ? line_duration(line, measures.all[i])
                                                 : MIN(measures.all[i], AMOUNT_MAX);
    measures.measured_ns =
        is_measured(segment, path) ? amount_subtract(total_ns, measures.all[SEG_UNMEASURED]) : 0;
    return measures;
}

static void add_instance(struct copy *copy, uint64_t duration)
{
    const unsigned bucket = log_bucket(duration, SEG_BUCKET_BITS),
                   block = bucket / SEG_BLOCK_BUCKETS;
    if (!(copy->has_block >> block & 1))
        memset(copy->buckets[block], 0, sizeof copy->buckets[block]);
    copy->has_block |= 1U << block;
    copy->buckets[block][bucket % SEG_BLOCK_BUCKETS]++;
}

static void copy_stats(struct mapping *mapping, const struct seg_stats *stats,
                       const struct seg_histogram *blocks, const struct seg_measures *measures,
                       struct copy *copy)
{
    /* Acquire: the count is stored last, so the rest is at least as new as it. */
    copy->count = seg_load(stats->count);
    copy->total = seg_load(stats->total);
    copy->min = seg_load(stats->min);
    copy->max = seg_load(stats->max);
    copy->measures = measures_copy(measures);
    copy->has_block = 0;
    for (int block = 0; block < SEG_BLOCKS; block++) {
        const seg_offset offset = seg_load(blocks->blocks[block]);
        const _Atomic uint64_t *const counts =
            offset ? mapping_at(mapping, offset, sizeof copy->buckets[0]) : NULL;
        if (!counts)
            continue;
        copy->has_block |= 1U << block;
        for (int i = 0; i < SEG_BLOCK_BUCKETS; i++)
            copy->buckets[block][i] = seg_load(counts[i]);
    }
    const uint64_t waiting = seg_load(stats->unbinned);
    if (waiting)
        add_instance(copy, waiting - 1);
}

static void add_buckets(const struct clock_line *line, struct node *node, const struct copy *copy,
                        struct update *update)
{
    const size_t first = update->buckets.count;
    for (unsigned left = copy->has_block; left; left &= left - 1) {
        const unsigned block = (unsigned)__builtin_ctz(left);
        if (!node->buckets[block])
            node->buckets[block] = xzalloc(SEG_BLOCK_BUCKETS, sizeof(uint64_t));

        uint64_t *const known = node->buckets[block];
        const uint64_t *const counts = copy->buckets[block];
        /* Which buckets have grown is a matter of chance, so they are found without a branch. */
        uint32_t grown = 0;
        for (unsigned i = SEG_BLOCK_BUCKETS; i-- > 0;)
            grown = 2 * grown + (counts[i] > known[i]);

        for (; grown; grown &= grown - 1) {
            const unsigned i = (unsigned)__builtin_ctz(grown),
                           bucket = block * SEG_BLOCK_BUCKETS + i;
            if (bucket > log_bucket(UINT64_MAX, SEG_BUCKET_BITS))
                break;
            const uint64_t ns = line_duration(line, log_bucket_value(bucket, SEG_BUCKET_BITS));
            histogram_append(&update->buckets, first, log_bucket(ns, BUCKET_BITS),
                             counts[i] - known[i]);
            known[i] = counts[i];
        }
    }
}

/* Passes on whatever the copy has beyond what was passed on before. */
static struct change *add_change(const struct segment *segment, struct node *node,
                                 const struct copy *copy, uint32_t thread, struct update *update)
{
    const struct clock_line *const line = line_of(segment, node->path);
    struct change change = {
        .path = node->path,
        .thread = thread,
        .warnings = node->warnings,
        .totals.count = MIN(amount_subtract(copy->count, node->count), AMOUNT_MAX),
        .totals.sum_ns =
            amount_subtract(line_duration(line, copy->total), line_duration(line, node->total)),
        .min_ns = copy->min == UINT64_MAX ? NO_MIN : line_duration(line, copy->min),
        .max_ns = line_duration(line, copy->max),
        .first_bucket = update->buckets.count,
    };
    const union measures before = measures_convert(segment, node->path, node->measures,
                                                   line_duration(line, node->total)),
                         after = measures_convert(segment, node->path, copy->measures,
                                                  line_duration(line, copy->total));
    for (int i = 0; i < MEASURE_COUNT; i++) {
        change.totals.measures.all[i] = amount_subtract(after.all[i], before.all[i]);
        node->measures.all[i] = MAX(node->measures.all[i], copy->measures.all[i]);
    }
    add_buckets(line, node, copy, update);
    change.bucket_count = update->buckets.count - change.first_bucket;
    node->count = MAX(node->count, copy->count);
    node->total = MAX(node->total, copy->total);
    return vec_push(&update->changes, change);
}

static void add_slowest_metadata(struct segment *segment, struct node *node, struct change *change)
{
    const seg_offset offset = seg_load(node->shared->slowest_metadata);
    const struct seg_textbox *const textbox =
        offset ? MAPPING_AT(struct seg_textbox, &segment->mapping, offset) : NULL;
    const uint64_t version = textbox ? seg_load(textbox->version) : 0;
    char text[LIMIT_METADATA_BYTES + 1];
    uint64_t duration;

    if (textbox && version != node->metadata_version &&
        seg_textbox_read(textbox, &duration, text)) {
        node->metadata_version = version;
        change->metadata = text_repair(text, sizeof text);
        change->metadata_ns = line_duration(line_of(segment, node->path), duration);
    }
}

void node_poll(struct segment *segment, const struct slot *slot, struct node *node,
               struct update *update)
{
    const struct seg_node *const shared = node->shared;
    const uint32_t owner = seg_load(shared->owner);
    const uint32_t warnings = seg_load(shared->warnings) & ((1U << COLLECTOR_WARNINGS) - 1);
    /* An event's duration arrives after its count. */
    const bool is_event = node->path->key.kind == KIND_EVENT && seg_load(shared->stats.count);
    if (seg_load(shared->stats.count) == node->count && warnings == node->warnings && !is_event)
        return;

    static struct copy earlier, now;
    const seg_offset offset = owner != node->owner ? seg_load(shared->earlier) : 0;
    const struct seg_earlier *const set_aside =
        offset ? MAPPING_AT(struct seg_earlier, &segment->mapping, offset) : NULL;
    if (set_aside)
        copy_stats(&segment->mapping, &set_aside->stats, &set_aside->histogram,
                   &set_aside->measures, &earlier);
    copy_stats(&segment->mapping, &shared->stats, &shared->histogram, &shared->measures, &now);

    /* The slot has changed hands under us. Nothing is lost by leaving the node for next time. */
    const bool is_newer = owner != slot->serial && owner == seg_load(slot->shared->serial);
    if (!mapping_expect(&segment->mapping, true, NULL) ||
        (segment->lineage.alive && (is_newer || owner != seg_load(shared->owner))))
        return;

    node->owner = owner;
    if (set_aside && earlier.count > node->count)
        add_change(segment, node, &earlier, EXITED_THREADS, update);
    /* An event that was left started when its process ended was an instant. */
    const uint32_t unsettled =
        is_event && !segment->lineage.alive ? seg_load(shared->unsettled_events) : 0;
    for (uint32_t i = 0; i < MIN(unsettled, SEG_UNSETTLED_EVENTS); i++) {
        add_instance(&now, 0);
        now.min = 0;
    }

    const bool has_news = warnings != node->warnings;
    node->warnings = warnings;
    struct change *const change =
        add_change(segment, node, &now, owner == slot->serial ? slot->row : EXITED_THREADS, update);
    add_slowest_metadata(segment, node, change);
    if (memcmp(&change->totals, &(struct totals){0}, sizeof change->totals) == 0 &&
        !change->bucket_count && !change->metadata && !has_news)
        update->changes.count--;
}
