/* How busy each thread of a scope was, which task it is in now, and its time outside any task. */
#pragma once

#include "model/query/row.h"

struct activity {
    const struct process *process;
    const struct snapshot *snapshot;
    const struct thread_state *thread; /* null in a sum */
    double busy_ns;       /* inside any of the scope's ordinary tasks, or at a barrier */
    double barrier_ns;    /* the part at OpenMP's barriers in no task; zero if names are filtered */
    double cpu_ns;        /* negative if unknown */
    double ready_ns;      /* on the run queue; negative if unknown */
    double life_ns;       /* how much of the window it was alive for */
    double busy_cpu_ns;   /* the part of its tasks in which it ran; negative if unknown */
    double busy_ready_ns; /* the part in which it had no CPU; zero if unknown */
    bool had_standby;     /* `cpu_ns` and `ready_ns` then cover more time than `life_ns` */
    bool is_idle;         /* left for the caller to set; see idle.h */
    double count;         /* of the instances that ended */
    uint64_t open_count;
    size_t thread_count;
    const struct open_task *current; /* its innermost; or null */
};
typedef VEC(struct activity) activities;

/* By process, then by thread. */
activities activity_of_threads(const struct window *window, const struct scope *scope);
/* One sum for each process. Its `cpu_ns` is activity_process_cpu_ns, if that is known. */
activities activity_of_processes(const struct window *window, const struct scope *scope);
/* The CPU time of all its threads, instrumented or not, in the window. Negative if unknown. */
double activity_process_cpu_ns(const struct window *window, const struct process *process);
/* The same as a number of cores, over the part of the window in which it lived. */
double activity_process_cores(const struct window *window, const struct process *process);
void activity_add(struct activity *sum, const struct activity *more);

/* The name of the time in no task, in trees, flame graphs and reports. */
#define OUTSIDE_TITLE "(outside any task)"

struct outside {
    uint64_t total_ns;
    bool is_estimate; /* it includes the time by which tasks outlasted an outermost one */
    bool knows_cpu;
    uint64_t cpu_ns;
    uint64_t ready_ns; /* zero if unknown */
};

/*
 * Sums over the scope's threads, each from its first ITT call, and ignores any filter of tasks.
 * Threads that are no longer listed are left out, since their lifetimes are not kept.
 */
struct outside outside_of(const struct window *window, const struct scope *scope);

/* The same as a row, so that it can be listed, selected and asked about. */
struct row outside_as_row(const struct window *window, const struct scope *scope);

/* The path of that row. It is in no catalog, and its id is zero. */
extern const struct path outside_path;

static inline bool row_is_outside(const struct row *row)
{
    return row->path == &outside_path;
}
