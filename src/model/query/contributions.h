/* Lists what the threads of a scope did in a window. Most queries are built on this. */
#pragma once

#include "model/query/scope.h"

/* What one thread adds to one path's row. */
struct contribution {
    const struct process *process;
    const struct thread *thread; /* may be the process's `all_threads` */
    const struct path *path;
    const struct path_stats *path_stats; /* set together with `ended` */
    /* One of these is set. */
    const struct stats *ended;        /* in the window */
    const struct open_task *open;     /* at the window's end */
    const struct open_task *was_open; /* at the window's start; its age then is subtracted */
};
typedef VEC(struct contribution) contributions;

struct contribution_options {
    bool facets; /* in place of tasks */
    /* Keep the threads apart, which is slow when there are many. `ended` then has only totals. */
    bool by_thread;
    bool only_open;
    /* If set, this selects the paths. It saves much time when only a few are wanted by thread. */
    bool (*is_wanted)(const void *context, const struct path *path);
    const void *context;
};

/* The scope's filter of names is not applied. For each process, `was_open` comes last. Free it. */
contributions contributions_of(const struct window *window, const struct scope *scope,
                               struct contribution_options options);

static inline struct totals contribution_totals(const struct contribution *each)
{
    if (each->ended)
        return each->ended->totals;
    const struct open_task *const task = each->open ? each->open : each->was_open;
    return task ? open_task_totals(task) : (struct totals){0};
}

/* The time that a contribution adds to its row's total; negative for `was_open`. */
static inline double contribution_ns(const struct contribution *each)
{
    return (each->was_open ? -1 : 1) * (double)contribution_totals(each).sum_ns;
}

/*
 * Totals for a window. `at_end` has the instances that ended in it or are open at its end, and
 * `at_start` has what open instances had gathered before it. The difference belongs to the window.
 */
struct net_totals {
    struct totals at_end, at_start;
};

static inline void net_totals_add(struct net_totals *net_totals, const struct contribution *each)
{
    const struct totals totals = contribution_totals(each);
    totals_add(each->was_open ? &net_totals->at_start : &net_totals->at_end, &totals);
}

static inline struct totals net_totals_gain(const struct net_totals *net_totals)
{
    struct totals gain = net_totals->at_end;
    totals_subtract(&gain, &net_totals->at_start);
    return gain;
}

/* Whether it is the samples of one stack, and has any in the window. */
static inline bool contribution_is_stack(const struct contribution *each)
{
    return each->path->key.kind == KIND_FUNCTION && each->ended && each->ended->totals.sum_ns;
}
