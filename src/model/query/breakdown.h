/* Looks inside rows: who spent the time, how it has gone lately, and the slowest instance held. */
#pragma once

#include "model/query/table.h"

struct part {
    const struct process *process;
    const struct thread *thread; /* null in a split by process */
    double total_ns;
};
typedef VEC(struct part) parts;

/* A row's time by thread, or by process; the largest first. */
parts breakdown_row(const struct session *session, const struct scope *scope,
                    const struct table *table, const struct row *row, bool by_process);

/* In a table of several processes, finds for each row the one whose instances take longest. */
void breakdown_slowest_processes(const struct session *session, const struct scope *scope,
                                 struct table *table);

/*
 * The same, but a row names a process only if that is well behind at least half of them. Where all
 * wait for one, the waiting is not held against any.
 */
void breakdown_stragglers(const struct session *session, const struct scope *scope,
                          struct table *table);

/*
 * For each row of the table, in order, `length` values: its total in each of the intervals up to
 * the end of the window, as a share of the interval. Negative where there is no interval.
 * Allocated.
 */
double *breakdown_trends(const struct session *session, const struct scope *scope,
                         const struct table *table, size_t length);

/* One instance. It points into the session, so it is good until the next moment. */
struct instance {
    const struct process *process;
    const struct thread *thread;
    struct span span;
    bool is_open;
};

/* Prefers those in the window, and counts open ones at their age. False if none is held. */
bool breakdown_slowest_held(const struct session *session, const struct scope *scope,
                            const struct table *table, const struct path *row_path,
                            struct instance *slowest);

/* An open task as a span that lasts until now. */
struct span open_task_span(const struct open_task *task);
