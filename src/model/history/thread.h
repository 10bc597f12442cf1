/* One thread of a process: its whole-life sums for each path, and its spans. */
#pragma once

#include "model/history/track.h"
#include "util/map.h"

/* The metadata of an instance that was the slowest with any, as of a moment. */
struct slow_metadata {
    struct metadata *metadata;
    uint64_t duration_ns;
    int64_t time_ns;
};

/* One path on one thread. */
struct tally {
    const struct path *path;
    struct stats life;
    uint32_t number; /* in its thread */
    uint32_t warnings;
    /* Each is slower than the last, so that earlier moments have theirs. */
    VEC(struct slow_metadata) slowest;
};

struct thread {
    struct thread_state state; /* the newest */
    struct map tallies;        /* struct tally, by path */
    struct map facets;         /* the same, for paths that are facets */
    struct tally *last_tally;  /* the last that was looked up */
    uint64_t revision;         /* grows when it gains or loses another thread's past */
    struct track tracks[TIERS];
    int64_t last_end_ns; /* of its newest nested task */
    bool folded;         /* into EXITED_THREADS; it stays a while for its spans */
};

/* Finds the tally, or makes it. */
struct tally *thread_tally(struct thread *thread, const struct path *path);
/* Adds all of another thread's tallies, with or without their metadata. */
void thread_add_tallies(struct thread *thread, const struct thread *more, bool with_metadata);
void thread_free_tallies(struct thread *thread);
/* Frees its spans, and notes in `heir` that they are missing. `heir` may be null. */
void thread_free_tracks(struct thread *thread, struct thread *heir);

/* Copies the text, if there is any and its instance is the slowest yet. */
void tally_offer_metadata(struct tally *tally, struct slow_metadata slowest);
