/* All that is known of one process: totals for each thread and path, history, and spans. */
#pragma once

#include "model/history/interval.h"
#include "model/history/kept.h"
#include "model/history/thread.h"

/* As the start of a window: before anything. */
#define WHOLE_LIFE INT64_MIN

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
    bool has_changes;

    /*
     * Null unless it has many threads. Then this has each path's sum over all of them, so that a
     * query that merges threads does not visit each. It leaves metadata to the threads' tallies.
     */
    struct thread *merged;
    VEC(const struct tally *) with_metadata;
};

struct process *process_new(const struct identity *identity, struct pool *pool);
void process_free(struct process *process);

/* Marks the names and paths that it holds; see model/data/collect.h. */
void process_mark(const struct process *process, struct catalog *catalog);

/* The thread whose row has that thread's counts now. */
struct thread *process_thread(const struct process *process, uint32_t id);

/* The thread for all those which no longer have a row. */
static inline struct thread *process_exited(const struct process *process)
{
    return map_first(&process->threads);
}

/* Loops over threads whose sums add up to the process's: `merged` alone, or else every thread. */
#define PROCESS_EACH_SUMMAND(each, process)                                       \
    for (const struct thread *each = (process)->merged ? (process)->merged        \
                                                       : process_exited(process); \
         each; each = (process)->merged ? NULL : map_next(each))

/* Loops over the sums of all its tasks. A path may come once for each thread. */
#define PROCESS_EACH_TALLY(each, process)   \
    PROCESS_EACH_SUMMAND (summand, process) \
        MAP_EACH (const struct tally, each, &summand->tallies)

/* A path's whole life, over all threads. Free it. */
struct stats process_life_of(const struct process *process, const struct path *path);

/* The threads that had a row then and still have, and last EXITED_THREADS if it holds anything. */
typedef VEC(const struct thread_state *) thread_rows;
thread_rows process_thread_rows(const struct process *process, const struct snapshot *snapshot);

/* The CPU time that a thread used from a moment until it had this state. Negative if unknown. */
int64_t process_cpu_ns(const struct process *process, const struct thread_state *state,
                       int64_t from_ns);

/* Calls `visit` for each slice of an interval that now counts in the thread's row. */
void process_visit_slices(const struct process *process, const struct interval *interval,
                          const struct thread *thread,
                          void (*visit)(void *context, struct unpacker changes), void *context);

/* How many of its intervals end at or before a moment. */
size_t process_intervals_until(const struct process *process, int64_t time_ns);

/* Its state as of a moment, or null if it had not been seen by then. */
const struct snapshot *process_at(const struct process *process, int64_t time_ns);

static inline const struct snapshot *process_now(const struct process *process)
{
    return &vec_last(&process->history)->snapshot;
}

static inline bool process_has_tasks(const struct process *process)
{
    return process->has_changes || process_now(process)->open.count;
}

/* Whether it had been seen by the end of the period, and had not ended before its start. */
static inline bool process_is_in(const struct process *process, struct period period)
{
    const struct snapshot *const last = process_at(process, period.to_ns);
    return last && (last->state == PROCESS_ALIVE || last->time_ns > period.from_ns);
}

static inline bool period_has(struct period period, int64_t time_ns)
{
    return time_ns > period.from_ns && time_ns <= period.to_ns;
}

/* "server (4211)", with its label if it has one. Allocated. */
char *process_title(const struct identity *identity);
