/* The history of rows and of counters, interval by interval, for sparklines. */
#pragma once

#include "model/query/table.h"

/*
 * For each row of the table, in order, `length` values: its total in each of the intervals up to
 * the end of the window, as a share of the interval. Negative where there is no interval.
 * With `wants_p99` a value is the interval's p99 in nanoseconds, or zero if unknown. Allocated.
 */
double *trend_of_rows(const struct window *window, const struct scope *scope,
                      const struct table *table, size_t length, bool wants_p99);

struct counter_history {
    const struct process *process;
    const struct counter *counter; /* at the end of the window */
    size_t from_end;               /* its position from the list's end, which never changes */
    double min, max, per_second;   /* NAN if unknown */
};

typedef VEC(struct counter_history) counter_histories;

counter_histories counters_in_scope(const struct window *window, const struct scope *scope);
/* NAN if the counter did not exist yet. */
double counters_value_at(const struct counter_history *history, int64_t time_ns);
