/* The recent history of each row of a table, interval by interval, for sparklines. */
#pragma once

#include "model/query/table.h"

/*
 * For each row of the table, in order, `length` values: its total in each of the intervals up to
 * the end of the window, as a share of the interval. Negative where there is no interval.
 * Allocated.
 */
double *trend_of_totals(const struct window *window, const struct scope *scope,
                        const struct table *table, size_t length);
/* The same for the p99 of each interval, in nanoseconds; zero where it is unknown. */
double *trend_of_p99(const struct window *window, const struct scope *scope,
                     const struct table *table, size_t length);
