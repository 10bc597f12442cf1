#include "model/history/thread.h"

enum { MAX_SLOWEST = 32 };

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
    struct slow_metadata *place = NULL, *slowest = path_stats->slowest.items;
    VEC_EACH (known, &path_stats->slowest) {
        place = known->time_ns == offered.time_ns ? known : place;
        slowest = known->duration_ns > slowest->duration_ns ? known : slowest;
    }
    if (place && place->duration_ns >= offered.duration_ns)
        return;
    /* A full list gives up its oldest entry, but never its slowest. */
    if (!place && path_stats->slowest.count == MAX_SLOWEST)
        place = path_stats->slowest.items + (slowest == path_stats->slowest.items);
    if (place) {
        free(place->metadata);
        vec_remove(&path_stats->slowest, (size_t)(place - path_stats->slowest.items), 1);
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

void thread_free_tracks(struct thread *thread, struct thread *successor)
{
    for (int tier = 0; tier < TIERS; tier++)
        track_free(&thread->tracks[tier], successor ? &successor->tracks[tier] : NULL);
}
