/* Finds stragglers: processes that take longer over a task than the other processes of a table. */
#pragma once

#include "model/query/table.h"

/* Finds for each row the process whose instances take longest. */
void stragglers_find_slowest(const struct window *window, const struct scope *scope,
                             struct table *table);

/* The mean duration in the row's slowest process, divided by the mean of the whole row. */
double stragglers_ratio_to_mean(const struct row *row);

/* The row in which a process loses most time against the others. */
struct lag {
    const struct row *row; /* null if there is none */
    double lost_ns, times_mean;
};

/*
 * Call stragglers_find_slowest first. A row counts only if the process is well behind half of the
 * others, so that when most wait at a barrier for one, none of those that wait is called slow.
 */
struct lag stragglers_lag(const struct table *table, const struct process *process);
