/* All that is known of one process: sums for each thread and path, history, and spans. */
#pragma once

#include "model/history/interval.h"
#include "model/history/slow_store.h"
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
    struct slow_store slow;
    struct accumulator *accumulator; /* the session's */
    bool has_changes;

    /* Each path's sum over all threads, without metadata. Null unless there are many threads. */
    struct thread *all_threads;
    VEC(const struct path_stats *) with_metadata;
};

struct process *process_new(const struct identity *identity, struct accumulator *accumulator);
void process_free(struct process *process);

/* Adds an update to the threads, their sums and spans, and the history. Defined in apply.c. */
void apply_update(struct process *process, const struct update *update);
/* Sets `usual_ns` in the overdue open tasks of the newest snapshot. Defined in overdue.c. */
void mark_overdue_tasks(struct process *process);

/* Marks the names and paths that it holds; see model/data/collect.h. */
void process_mark(const struct process *process, struct catalog *catalog);

/* The thread with this id, or the pseudo thread for exited threads if it is no longer listed. */
struct thread *process_thread(const struct process *process, uint32_t id);

/* The pseudo thread that sums up the exited threads which are no longer listed. */
static inline struct thread *process_exited(const struct process *process)
{
    return map_first(&process->threads);
}

/* Loops over threads whose sums add up to the process's: `all_threads`, or else each. */
#define PROCESS_EACH_SUMMAND(each, process)                                            \
    for (const struct thread *each = (process)->all_threads ? (process)->all_threads   \
                                                            : process_exited(process); \
         each; each = (process)->all_threads ? NULL : map_next(each))

/* Loops over the sums of all its tasks. A path may come once for each thread. */
#define PROCESS_EACH_PATH_STATS(each, process) \
    PROCESS_EACH_SUMMAND (summand, process)    \
        MAP_EACH (const struct path_stats, each, &summand->tasks)

/* A path's statistics over all threads and all time. The caller frees them. */
struct stats process_path_stats(const struct process *process, const struct path *path);

/* The threads of the snapshot that are still listed, then EXITED_THREADS unless it is empty. */
typedef VEC(const struct thread_state *) thread_rows;
thread_rows process_thread_rows(const struct process *process, const struct snapshot *snapshot);

/* The CPU time that a thread used from a moment until it had this state. Negative if unknown. */
int64_t process_cpu_ns(const struct process *process, const struct thread_state *state,
                       int64_t from_ns);

/* Calls `visit` for each slice of an interval that now counts for the thread. */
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
