/* All that is known of one process: sums for each thread and path, history, and spans. */
#pragma once

#include "model/history/interval.h"
#include "model/history/sample_store.h"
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
    struct sample_store samples;
    struct accumulator *accumulator; /* the session's */
    bool has_summed_histograms;      /* see SUMMED_HISTOGRAMS */
    /* Each path's sum over all threads, so that most queries need not visit every thread. */
    struct thread *all_threads;
};

struct process *process_new(const struct identity *identity, struct accumulator *accumulator);
void process_free(struct process *process);

/* Adds an update to the threads, their sums and spans, and the history. Defined in apply.c. */
void apply_update(struct process *process, const struct update *update);

/* Marks the names and paths that it holds; see model/data/collect.h. */
void process_mark(const struct process *process, struct catalog *catalog);

/* The thread with this id, or the pseudo thread below if snapshots no longer list it. */
struct thread *process_thread(const struct process *process, uint32_t id);

/* The pseudo thread that sums up the exited threads which are no longer listed. */
static inline struct thread *process_exited(const struct process *process)
{
    return map_first(&process->threads);
}

static inline bool thread_is_main(const struct process *process, const struct thread *thread)
{
    return thread->state.tid == process->identity.pid;
}

/* A task's statistics over all threads and all time. They are empty for a null path. */
const struct stats *process_path_stats(const struct process *process, const struct path *path);

/* A view of one thread's part of a list in the history, where they are sorted by thread. */
open_tasks open_tasks_of_thread(const open_tasks *tasks, uint32_t id);

/* The snapshot's threads that still have their own sums, then EXITED_THREADS unless it is empty. */
typedef VEC(const struct thread_state *) thread_rows;
thread_rows process_thread_rows(const struct process *process, const struct snapshot *snapshot);

/* The CPU time that a thread used from a moment until it had this state. Negative if unknown. */
int64_t process_cpu_ns(const struct process *process, const struct thread_state *state,
                       int64_t from_ns);

/*
 * Steps through the slices of an interval that now count for a thread, which may be `all_threads`.
 * Start with `next` at zero. Returns false at the end.
 */
bool process_next_slice(const struct process *process, const struct interval *interval,
                        const struct thread *thread, size_t *next, struct unpacker *changes);
/* Adds all of those slices to the accumulator. */
void process_accumulate(const struct process *process, const struct interval *interval,
                        const struct thread *thread);

/* How many of its intervals end at or before a moment. */
size_t process_intervals_until(const struct process *process, int64_t time_ns);

/* Its state as of a moment, or null if it had not been seen by then. */
const struct snapshot *process_at(const struct process *process, int64_t time_ns);

/* The snapshot itself; or if the process had ended by then, the one before, which may be null. */
static inline const struct snapshot *process_last_alive(const struct process *process,
                                                        const struct snapshot *snapshot)
{
    return snapshot->state == PROCESS_ALIVE ? snapshot : process_at(process, snapshot->time_ns - 1);
}

static inline const struct snapshot *process_now(const struct process *process)
{
    return &vec_last(&process->history)->snapshot;
}

static inline bool process_has_tasks(const struct process *process)
{
    return map_count(&process->all_threads->tasks) || map_count(&process->all_threads->facets) ||
           process_now(process)->open.count;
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

/* "server (4211)", or "server[web-1] (4211)" if it has an ITT_TOP_LABEL. Allocated. */
char *process_title(const struct identity *identity);
