#include "model/history/thread.h"

enum { MAX_SLOW_METADATA = 32, MAX_GAPS = 512 };

struct path_stats *thread_path_stats(struct thread *thread, const struct path *path)
{
    /* Changes come in the same order at each poll, so the next entry usually matches. */
    struct path_stats *path_stats = thread->last_found ? map_next(thread->last_found) : NULL;
    if (!path_stats || path_stats->path != path) {
        const size_t count = map_count(&thread->tasks) + map_count(&thread->facets);
        path_stats = MAP_GET(struct path_stats,
                             path_is_facet(path) ? &thread->facets : &thread->tasks, path);
        if (!path_stats->path)
            *path_stats = (struct path_stats){path, .number = (uint32_t)count};
    }
    map_prefetch_next(path_stats, sizeof *path_stats);
    return thread->last_found = path_stats;
}

void path_stats_offer_metadata(struct path_stats *path_stats, struct slow_metadata offered)
{
    if (!offered.metadata)
        return;
    struct slow_metadata *replaced = NULL, *slowest = path_stats->slowest.items;
    VEC_EACH (known, &path_stats->slowest) {
        replaced = known->time_ns == offered.time_ns ? known : replaced;
        slowest = known->duration_ns > slowest->duration_ns ? known : slowest;
    }
    if (replaced && replaced->duration_ns >= offered.duration_ns)
        return;
    /* A full list gives up its oldest entry, but never its slowest. */
    if (!replaced && path_stats->slowest.count == MAX_SLOW_METADATA)
        replaced = path_stats->slowest.items + (slowest == path_stats->slowest.items);
    if (replaced) {
        free(replaced->metadata);
        vec_remove(&path_stats->slowest, (size_t)(replaced - path_stats->slowest.items), 1);
    }
    vec_push(&path_stats->slowest, offered)->metadata = metadata_copy(offered.metadata);
}

void path_stats_add(struct path_stats *sum, const struct path_stats *more)
{
    stats_add(&sum->life, &more->life);
    sum->warnings |= more->warnings;
    VEC_EACH (slowest, &more->slowest)
        path_stats_offer_metadata(sum, *slowest);
}

void thread_add_stats(struct thread *thread, const struct thread *more)
{
    MAP_EACH (const struct path_stats, task, &more->tasks)
        path_stats_add(thread_path_stats(thread, task->path), task);
    MAP_EACH (const struct path_stats, facet, &more->facets)
        path_stats_add(thread_path_stats(thread, facet->path), facet);
    thread->revision++;
}

static void free_map(struct map *by_path)
{
    MAP_EACH (struct path_stats, path_stats, by_path) {
        stats_free(&path_stats->life);
        VEC_EACH (slowest, &path_stats->slowest)
            free(slowest->metadata);
        vec_free(&path_stats->slowest);
    }
    map_free(by_path);
}

void thread_free_stats(struct thread *thread)
{
    free_map(&thread->tasks);
    free_map(&thread->facets);
    thread->last_found = NULL;
    thread->revision++;
}

void track_add(struct track *track, const struct span *spans, size_t count)
{
    const size_t first = track->spans.count;
    vec_append(&track->spans, spans, count);
    for (size_t i = 0; i < count; i++) {
        track->latest_end_ns = MAX(track->latest_end_ns, spans[i].end_ns);
        track->disorder_ns = MAX(track->disorder_ns, track->latest_end_ns - spans[i].end_ns);
        if (spans[i].metadata) {
            track->spans.items[first + i].metadata = metadata_copy(spans[i].metadata);
            track->metadata_bytes += metadata_size(spans[i].metadata);
        }
    }
}

size_t track_first_ending_from(const struct track *track, int64_t time_ns)
{
    return vec_partition_point(span, &track->spans, span->end_ns + track->disorder_ns < time_ns);
}

static void widen(struct gap *gap, const struct gap *other)
{
    gap->begin_ns = MIN(gap->begin_ns, other->begin_ns);
    gap->end_ns = MAX(gap->end_ns, other->end_ns);
    gap->count = amount_add(gap->count, other->count);
}

void track_add_gap(struct track *track, struct gap gap)
{
    size_t kept = 0;
    VEC_EACH (other, &track->gaps) {
        if (other->begin_ns <= gap.end_ns && other->end_ns >= gap.begin_ns)
            widen(&gap, other);
        else
            track->gaps.items[kept++] = *other;
    }
    track->gaps.count = kept;
    vec_push(&track->gaps, gap);

    /* A gap that is too wide only hides idle time, so the oldest gaps may be merged. */
    if (track->gaps.count > MAX_GAPS) {
        widen(&track->gaps.items[1], &track->gaps.items[0]);
        vec_remove(&track->gaps, 0, 1);
    }
}

static void discard_spans(struct track *track, size_t first, size_t count, struct track *successor)
{
    struct gap gap = {.begin_ns = TIME_MAX, .count = count};
    for (size_t i = first; i < first + count; i++) {
        const struct span *const span = &track->spans.items[i];
        gap.begin_ns = MIN(gap.begin_ns, span->begin_ns);
        gap.end_ns = MAX(gap.end_ns, span->end_ns);
        if (span->metadata) {
            track->metadata_bytes -= metadata_size(span->metadata);
            free(span->metadata);
        }
    }
    vec_remove(&track->spans, first, count);
    if (successor && count)
        track_add_gap(successor, gap);
}

void track_trim(struct track *track, int64_t keep_ns)
{
    const size_t count = track->spans.count;
    const size_t quarter = (count + 3) / 4;
    size_t first = count;
    while (first > 0 && track->spans.items[first - 1].begin_ns > keep_ns)
        first--;

    discard_spans(track, count - first >= 2 * quarter ? first : 0, quarter, track);

    /* A busy track will grow again at once, so it keeps some spare capacity. */
    if (track->spans.capacity > 2 * track->spans.count) {
        track->spans.capacity = track->spans.count + track->spans.count / 2;
        track->spans.items =
            xresize(track->spans.items, track->spans.capacity, sizeof(struct span));
    }
}

void thread_free_tracks(struct thread *thread, struct thread *successor)
{
    for (int tier = 0; tier < TIERS; tier++) {
        struct track *const track = &thread->tracks[tier];
        discard_spans(track, 0, track->spans.count, successor ? &successor->tracks[tier] : NULL);
        if (successor)
            VEC_EACH (gap, &track->gaps)
                track_add_gap(&successor->tracks[tier], *gap);
        vec_free(&track->spans);
        vec_free(&track->gaps);
    }
}
