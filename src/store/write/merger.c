#include "store/write/merger.h"

#include "store/read/change_sums.h"

struct merged_track_key {
    uint32_t thread, tier;
};

/* The spans of one thread in one tier, and the gap that counts those which are missing. */
struct merged_track {
    struct gap lost;
    VEC(struct span) spans;
};

struct merged_process {
    struct owned_update *owned;
    struct map sums;
    struct map tracks;  /* struct merged_track */
    struct map samples; /* stack_samples, by thread */
    struct map slow;    /* struct slow_instance, by id */
};

/* Widens a gap to include another. Either may be empty. */
static void gap_add(struct gap *gap, struct gap more)
{
    if (!gap->count)
        *gap = more;
    else if (more.count)
        *gap = (struct gap){MIN(gap->begin_ns, more.begin_ns), MAX(gap->end_ns, more.end_ns),
                            amount_add(gap->count, more.count)};
}

static void add_spans(struct merged_process *merged, const struct update *update, bool copies_spans)
{
    VEC_EACH (batch, &update->batches) {
        const struct merged_track_key key = {batch->thread, batch->tier};
        struct merged_track *const track = MAP_GET(struct merged_track, &merged->tracks, key);
        gap_add(&track->lost, batch->lost);
        for (size_t i = batch->first_span; i < batch->first_span + batch->span_count; i++) {
            const struct span *const span = &update->spans.items[i];
            if (copies_spans)
                vec_push(&track->spans, *span)->metadata = metadata_copy(span->metadata);
            else if (!path_is_facet(span->path))
                gap_add(&track->lost, (struct gap){span->begin_ns, span->end_ns, 1});
        }
    }
}

static void add_samples(struct merged_process *merged, const struct update *update)
{
    VEC_EACH (sample, &update->samples) {
        stack_samples *const list = MAP_GET(stack_samples, &merged->samples, sample->thread);
        if (!list->count || !sample_extend(vec_last(list), sample))
            vec_push(list, *sample);
    }
}

/* A slow instance is sent again when it gains descendants, and then replaces the earlier copy. */
static void add_slow(struct merged_process *merged, const struct slow_instance *slow)
{
    struct slow_instance *const stored = MAP_GET(struct slow_instance, &merged->slow, slow->id);
    slow_free(stored);
    *stored = slow_copy(slow);
}

void merger_add(struct merger *merger, const struct update *update, unsigned parts)
{
    struct merged_process *const merged =
        MAP_GET(struct merged_process, &merger->processes, update->identity->id);
    if (!merged->owned) {
        merged->owned = xzalloc(1, sizeof *merged->owned);
        identity_copy(&merged->owned->identity, update->identity);
        merged->owned->update.identity = &merged->owned->identity;
    }
    identity_refresh(&merged->owned->identity, update->identity);
    struct update *const sum = &merged->owned->update;
    if (parts & MERGE_STATISTICS) {
        snapshot_free(&sum->snapshot);
        snapshot_copy(&sum->snapshot, &update->snapshot);
        VEC_EACH (slow, &update->slow)
            add_slow(merged, slow);
    }
    VEC_EACH (change, &update->changes)
        if (parts & (change_is_stack(change) ? MERGE_STACKS : MERGE_STATISTICS))
            change_sums_add(&merged->sums,
                            (struct change_key){(intptr_t)change->path, change->thread,
                                                path_is_facet(change->path)},
                            update, change);
    if (parts & (MERGE_STATISTICS | MERGE_SPANS))
        add_spans(merged, update, parts & MERGE_SPANS);
    if (parts & MERGE_SPANS)
        add_samples(merged, update);
}

static struct owned_update *finish_process(struct merged_process *merged)
{
    struct update *const update = &merged->owned->update;
    MAP_EACH (const struct change_sum, sum, &merged->sums)
        change_sum_export(sum, update);
    MAP_EACH (struct merged_track, track, &merged->tracks) {
        const struct merged_track_key *const key = map_key(track);
        if (track->lost.count || track->spans.count)
            vec_push(&update->batches,
                     (struct span_batch){key->thread, key->tier, track->lost, update->spans.count,
                                         track->spans.count});
        vec_append(&update->spans, track->spans.items, track->spans.count);
        vec_free(&track->spans);
    }
    MAP_EACH (const struct slow_instance, slow, &merged->slow)
        vec_push(&update->slow, *slow);
    MAP_EACH (stack_samples, list, &merged->samples) {
        vec_append(&update->samples, list->items, list->count);
        vec_free(list);
    }
    map_free(&merged->samples);
    map_free(&merged->slow);
    change_sums_free(&merged->sums);
    map_free(&merged->tracks);
    return merged->owned;
}

owned_updates merger_take(struct merger *merger)
{
    owned_updates updates = {0};
    MAP_EACH (struct merged_process, merged, &merger->processes)
        vec_push(&updates, finish_process(merged));
    map_free(&merger->processes);
    return updates;
}

void owned_updates_free(owned_updates *updates)
{
    VEC_EACH (owned, updates) {
        update_free(&(*owned)->update);
        identity_free(&(*owned)->identity);
        free(*owned);
    }
    vec_free(updates);
}

void merger_free(struct merger *merger)
{
    owned_updates updates = merger_take(merger);
    owned_updates_free(&updates);
}
