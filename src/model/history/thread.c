#include "model/history/thread.h"

enum { MAX_SLOWEST = 8 };

struct tally *thread_tally(struct thread *thread, const struct path *path)
{
    /* Changes come in the same order poll after poll, so the next tally is usually the one. */
    struct tally *tally = thread->last_tally ? map_next(thread->last_tally) : NULL;
    if (!tally || tally->path != path) {
        const size_t count = map_count(&thread->tallies) + map_count(&thread->facets);
        tally =
            MAP_GET(struct tally, path_is_facet(path) ? &thread->facets : &thread->tallies, path);
        if (!tally->path)
            *tally = (struct tally){path, .number = (uint32_t)count};
    }
    map_prefetch_next(tally, sizeof *tally);
    return thread->last_tally = tally;
}

void tally_offer_metadata(struct tally *tally, struct slow_metadata slowest)
{
    if (!slowest.metadata ||
        (tally->slowest.count && slowest.duration_ns < vec_last(&tally->slowest)->duration_ns))
        return;
    if (tally->slowest.count == MAX_SLOWEST) {
        free(tally->slowest.items[0].metadata);
        vec_remove(&tally->slowest, 0, 1);
    }
    vec_push(&tally->slowest, slowest)->metadata = metadata_copy(slowest.metadata);
}

static void add_map(struct thread *thread, const struct map *tallies, bool with_metadata)
{
    MAP_EACH (const struct tally, tally, tallies) {
        struct tally *const sum = thread_tally(thread, tally->path);
        stats_add(&sum->life, &tally->life);
        sum->warnings |= tally->warnings;
        for (size_t i = 0; with_metadata && i < tally->slowest.count; i++)
            tally_offer_metadata(sum, tally->slowest.items[i]);
    }
}

void thread_add_tallies(struct thread *thread, const struct thread *more, bool with_metadata)
{
    add_map(thread, &more->tallies, with_metadata);
    add_map(thread, &more->facets, with_metadata);
    thread->revision++;
}

static void free_map(struct map *tallies)
{
    MAP_EACH (struct tally, tally, tallies) {
        stats_free(&tally->life);
        VEC_EACH (slowest, &tally->slowest)
            free(slowest->metadata);
        vec_free(&tally->slowest);
    }
    map_free(tallies);
}

void thread_free_tallies(struct thread *thread)
{
    free_map(&thread->tallies);
    free_map(&thread->facets);
    thread->last_tally = NULL;
    thread->revision++;
}

void thread_free_tracks(struct thread *thread, struct thread *heir)
{
    for (int tier = 0; tier < TIERS; tier++)
        track_free(&thread->tracks[tier], heir ? &heir->tracks[tier] : NULL);
}
