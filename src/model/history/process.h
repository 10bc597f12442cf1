/* All that is known of one process: totals for each thread and path, history, and spans. */
#pragma once

#include "model/history/interval.h"
#include "model/history/kept.h"
#include "model/history/track.h"
#include "util/map.h"

/* As the start of a window: before anything. */
#define WHOLE_LIFE INT64_MIN

/* The metadata of an instance that was the slowest with any, as of a moment. */
struct slow_metadata {
    char *text;
    uint64_t duration_ns;
    int64_t time_ns;
};

/* One path on one thread. */
struct tally {
    const struct path *path;
    struct stats life;
    size_t number; /* in its process; see `revision` */
    uint32_t warnings;
    /* Each is slower than the last, so that earlier moments have theirs. */
    VEC(struct slow_metadata) slowest;
};

struct thread {
    struct thread_state state; /* the newest */
    struct map tallies;        /* struct tally, by path */
    struct map facets;         /* the same, for paths that are facets */
    struct tally *last_tally;  /* the last that was looked up */
    struct track tracks[TIERS];
    int64_t last_end_ns; /* of its newest nested task */
    bool folded;         /* into EXITED_THREADS; it stays a while for its spans */
};

/* The moments after `from_ns`, up to and including `to_ns`. */
struct period {
    int64_t from_ns, to_ns;
};

struct process {
    struct identity identity;
    struct map threads; /* struct thread, by id; EXITED_THREADS comes first */
    VEC(struct interval) history;
    struct kept kept;
    struct pool *pool; /* the session's */
    size_t tally_count;
    uint64_t revision; /* grows when tallies are merged and numbered anew */
};

struct process *process_new(const struct identity *identity, struct pool *pool);
void process_free(struct process *process);
void process_apply(struct process *process, const struct update *update);

/* Adds a dead process to one that stands for many, moment by moment. Its spans count as missing. */
void process_fold(struct process *into, struct process *dead);

/* The thread whose row has that thread's counts now. */
struct thread *process_thread(const struct process *process, uint32_t id);
struct tally *process_tally(struct process *process, struct thread *thread,
                            const struct path *path);

/* The tally that a pass will probably want next, or the same one. */
static inline const struct tally *tally_ahead(const struct tally *tally)
{
    const struct tally *const next = map_next(tally);
    return next ? next : tally;
}

/* A path's whole life, over all threads. Free it. */
struct stats process_life_of(const struct process *process, const struct path *path);

/* The same for all the paths that count in one row of a merged tree. */
struct stats process_life_of_row(const struct process *process, const struct path *merged);

/* The threads that had a row then and still have, and last EXITED_THREADS if it holds anything. */
typedef VEC(const struct thread_state *) thread_rows;
thread_rows process_thread_rows(const struct process *process, const struct snapshot *snapshot);

/* The CPU time that a thread used from a moment until it had this state. Negative if unknown. */
int64_t process_cpu_ns(const struct process *process, const struct thread_state *state,
                       int64_t from_ns);

/* Its state as of a moment, or null if it had not been seen by then. */
const struct snapshot *process_at(const struct process *process, int64_t time_ns);

static inline const struct snapshot *process_now(const struct process *process)
{
    return &vec_last(&process->history)->snapshot;
}

static inline bool process_has_tasks(const struct process *process)
{
    return process->tally_count || process_now(process)->open.count;
}

static inline bool period_has(struct period period, int64_t time_ns)
{
    return time_ns > period.from_ns && time_ns <= period.to_ns;
}

/* "server (4211)", with its label if it has one. Allocated. */
char *process_title(const struct identity *identity);
