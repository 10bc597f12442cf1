/* Iterates over what the threads of a scope did in a window. Every query is built on this. */
#pragma once

#include "model/query/scope.h"

/* What one thread adds to one path's row. */
struct contribution {
    const struct process *process;
    const struct thread *thread; /* null if it is the sum of several */
    const struct path *path;
    /* One of these is set. */
    const struct path_stats *path_stats;
    const struct open_task *open;     /* at the end of the window */
    const struct open_task *was_open; /* at its start, so its age then is not the window's */
    struct totals totals;             /* the path's in the window, or the open task's so far */
};

typedef void contribution_visitor(void *context, const struct contribution *contribution);

enum visiting {
    VISIT_TASKS = 0,
    VISIT_FACETS = 1, /* in place of tasks */
    /* Threads may come summed up, which is much faster when there are many. */
    VISIT_MERGED = 2,
    VISIT_ONLY_OPEN = 4, /* only open tasks; not together with VISIT_MERGED */
};

/* Visits every contribution of the scope's threads, whatever their paths. */
void visit_contributions(const struct window *window, const struct scope *scope, unsigned visiting,
                         contribution_visitor *visit, void *context);

/*
 * The same, thread by thread, for a caller that wants only a few paths. The test is a hint that
 * saves time with many threads, so other paths may be visited too.
 */
typedef bool path_test(void *context, const struct path *path);
void visit_few_contributions(const struct window *window, const struct scope *scope,
                             unsigned visiting, path_test *is_wanted_path,
                             contribution_visitor *visit, void *context);

/* Visits the ended instances of the window, with histograms. A path may come many times. */
typedef void ended_visitor(void *context, const struct path *path, const struct stats *stats);
void visit_ended(const struct window *window, const struct scope *scope, unsigned visiting,
                 ended_visitor *visit, void *context);

/* The tasks of the scope that one of its processes has open at the end of the window, in order. */
typedef VEC(const struct open_task *) open_task_list;
open_task_list visit_list_open(const struct window *window, const struct scope *scope,
                               const struct process *process);

/* The time that a contribution adds to its row's total; negative for `was_open`. */
static inline double contribution_ns(const struct contribution *contribution)
{
    return (contribution->was_open ? -1 : 1) * (double)contribution->totals.sum_ns;
}
