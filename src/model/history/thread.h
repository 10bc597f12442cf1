/* One thread of a process: its whole-life sums for each path, and its spans. */
#pragma once

#include "model/data/update.h"

/* The spans of one thread in one tier, in the order they ended, and the gaps in them. */
struct track {
    VEC(struct span) spans;
    VEC(struct gap) gaps;
    size_t metadata_bytes;
    /* With user clocks, a span can end up to `disorder_ns` before one stored ahead of it. */
    int64_t disorder_ns, latest_end_ns;
};

void track_add(struct track *track, const struct span *spans, size_t count);
void track_add_gap(struct track *track, struct gap gap);

/* No span before this index ends at or after the time. */
size_t track_first_ending_from(const struct track *track, int64_t time_ns);

/* Discards a quarter of the spans, oldest first. It spares those up to `keep_ns` if it can. */
void track_trim(struct track *track, int64_t keep_ns);

/* Spare capacity, which may be as large again, is not counted. */
static inline size_t track_bytes(const struct track *track)
{
    return track->spans.count * sizeof(struct span) + track->metadata_bytes;
}

/* The metadata of an instance that was its thread's slowest so far, and when it arrived. */
struct slow_metadata {
    struct metadata *metadata;
    uint64_t duration_ns;
    int64_t time_ns;
};

/* The statistics of one path on one thread, over the whole life of the thread. */
struct path_stats {
    const struct path *path;
    struct stats life;
    uint32_t number;   /* its index among the paths of its thread */
    uint32_t warnings; /* a mask; see warning_mask_has */
    /* The slowest that arrived at each moment. A window picks from those of its own moments. */
    VEC(struct slow_metadata) slowest;
};

struct thread {
    struct thread_state state;     /* the newest */
    struct map tasks;              /* struct path_stats, by path */
    struct map facets;             /* the same, for paths that are facets */
    struct path_stats *last_found; /* the last that was looked up */
    uint64_t revision;             /* raised when another thread's sums are merged in or out */
    struct track tracks[TIERS];
    int64_t last_end_ns; /* of its newest nested task */
    bool is_unlisted;    /* snapshots no longer list it; its sums went to EXITED_THREADS */
};

/* Finds the statistics of a path, or adds empty ones. */
struct path_stats *thread_path_stats(struct thread *thread, const struct path *path);
/* Adds all of another thread's statistics. */
void thread_add_stats(struct thread *thread, const struct thread *more);
void thread_free_stats(struct thread *thread);
/* Frees its spans, and records them as gaps in `successor` unless that is null. */
void thread_free_tracks(struct thread *thread, struct thread *successor);

/* Copies the metadata, unless there is none or its moment has a slower instance. */
void path_stats_offer_metadata(struct path_stats *path_stats, struct slow_metadata offered);
void path_stats_add(struct path_stats *sum, const struct path_stats *more);
