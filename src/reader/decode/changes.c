/* Finds what a node has gained since the last poll, and whose work that was. */
#include "reader/decode/state.h"
#include "segment/seqlock_string.h"
#include "util/text.h"

/* A private copy, so that it can be checked before any of it is used. */
struct copy {
    uint64_t count, total, min, max;
    union measures measures;
    struct bucket_copy buckets;
};

/* These work in place: returning a structure that was filled word by word stalls the processor. */
void measures_copy(union measures *copy, const struct seg_measures *shared)
{
    for (int i = 0; i < MEASURE_COUNT; i++)
        copy->all[i] = seg_load(shared->all[i]);
}

void measures_convert(union measures *measures, const struct segment *segment,
                      const struct path *path, uint64_t total_ns)
{
    const struct clock_line *const line = line_of(segment, path);
    for (enum measure i = 0; i < MEASURE_COUNT; i++)
        if (measures->all[i])
            measures->all[i] = measure_is_duration(i) ? line_duration(line, measures->all[i])
                                                      : MIN(measures->all[i], AMOUNT_MAX);
    measures->measured_ns =
        is_measured(segment, path) ? amount_subtract(total_ns, measures->all[SEG_UNMEASURED]) : 0;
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
    measures_copy(&copy->measures, measures);
    buckets_copy(mapping, stats, blocks, &copy->buckets);
}

/* Null if the slot has had no earlier thread. */
static const struct copy *copy_earlier(struct segment *segment, const struct node *node)
{
    static struct copy earlier;
    const seg_offset offset = seg_load(node->shared->earlier);
    const struct seg_earlier *const shared =
        offset ? MAPPING_AT(struct seg_earlier, &segment->mapping, offset) : NULL;
    if (!shared)
        return NULL;
    copy_stats(&segment->mapping, &shared->stats, &shared->histogram, &shared->measures, &earlier);
    return &earlier;
}

static void pass_on_measures(const struct segment *segment, struct node *node,
                             const struct copy *copy, uint64_t total_ns, union measures *gained)
{
    *gained = copy->measures;
    measures_convert(gained, segment, node->path, total_ns);
    for (int i = 0; i < MEASURE_COUNT; i++) {
        gained->all[i] = amount_subtract(gained->all[i], node->measures.all[i]);
        node->measures.all[i] += gained->all[i];
    }
}

/* Passes on whatever the copy has beyond what was passed on before. */
static struct change *add_change(const struct segment *segment, struct node *node,
                                 const struct copy *copy, uint32_t thread, struct update *update)
{
    const struct clock_line *const line = line_of(segment, node->path);
    const uint64_t total_ns = line_duration(line, copy->total);
    vec_reserve(&update->changes, update->changes.count + 1);
    struct change *const change = &update->changes.items[update->changes.count++];
    *change = (struct change){
        .path = node->path,
        .thread = thread,
        .warnings = node->warnings,
        .totals = {.count = MIN(amount_subtract(copy->count, node->count), AMOUNT_MAX),
                   .sum_ns = amount_subtract(total_ns, node->total_ns)},
        .min_ns = copy->min == UINT64_MAX ? NO_MIN : line_duration(line, copy->min),
        .max_ns = line_duration(line, copy->max),
        .first_bucket = update->buckets.count,
    };
    pass_on_measures(segment, node, copy, total_ns, &change->totals.measures);
    buckets_pass_on(line, &node->known, &copy->buckets, &update->buckets);
    change->bucket_count = update->buckets.count - change->first_bucket;
    node->count = MAX(node->count, copy->count);
    node->total_ns = MAX(node->total_ns, total_ns);
    return change;
}

static void add_slowest_metadata(struct segment *segment, struct node *node, struct change *change)
{
    const seg_offset offset = seg_load(node->shared->slowest_metadata);
    const struct seg_seqlock_string *const textbox =
        offset ? MAPPING_AT(struct seg_seqlock_string, &segment->mapping, offset) : NULL;
    const uint64_t version = textbox ? seg_load(textbox->version) : 0;
    char text[LIMIT_METADATA_BYTES + 1];
    uint64_t duration;

    if (textbox && version != node->metadata_version &&
        seg_seqlock_string_read(textbox, &duration, text)) {
        node->metadata_version = version;
        change->metadata = metadata_of_list(text, LIMIT_METADATA_BYTES);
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
    const bool has_news = warnings != node->warnings;
    if (seg_load(shared->stats.count) == node->count && !has_news && !is_event)
        return;

    static struct copy now;
    const struct copy *const earlier = owner != node->owner ? copy_earlier(segment, node) : NULL;
    copy_stats(&segment->mapping, &shared->stats, &shared->histogram, &shared->measures, &now);

    /* The slot has changed hands under us. Nothing is lost by leaving the node for next time. */
    const bool is_newer = owner != slot->serial && owner == seg_load(slot->shared->serial);
    if (!mapping_expect(&segment->mapping, true, NULL) ||
        (segment->lineage.alive && (is_newer || owner != seg_load(shared->owner))))
        return;

    node->owner = owner;
    if (earlier && earlier->count > node->count)
        add_change(segment, node, earlier, EXITED_THREADS, update);
    /* An event that was left started when its process ended was an instant. */
    const uint32_t unsettled =
        is_event && !segment->lineage.alive ? seg_load(shared->unsettled_events) : 0;
    for (uint32_t i = 0; i < MIN(unsettled, SEG_UNSETTLED_EVENTS); i++) {
        buckets_add_instance(&now.buckets, 0);
        now.min = 0;
    }

    node->warnings = warnings;
    const uint32_t thread = owner == slot->serial ? slot->row : EXITED_THREADS;
    struct change *const change = add_change(segment, node, &now, thread, update);
    add_slowest_metadata(segment, node, change);
    if (memcmp(&change->totals, &(struct totals){0}, sizeof change->totals) == 0 &&
        !change->bucket_count && !change->metadata && !has_news)
        update->changes.count--;
}
