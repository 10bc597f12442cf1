/*
 * A baseline is a copy of the figures of each row over one window, to compare later windows with.
 * It holds no history, so neither trimming nor a seek in a recording affects it.
 */
#pragma once

#include "model/diff/comparison.h"

struct baseline {
    struct session *session;
    struct catalog_user catalog_user;
    struct scope scope;
    struct period times;
    struct map observations; /* struct observation, by the shape of a table and a row's path */
};

/* Returns null if no instance ended in the window. */
struct baseline *baseline_take(const struct window *window, const struct scope *scope);
/* Null is allowed. */
void baseline_free(struct baseline *baseline);

/* Whether the scope has the baseline's processes and threads, so that its rows are comparable. */
bool baseline_covers(const struct baseline *baseline, const struct scope *scope);

/* How the mean of a row differs from the baseline's. */
struct row_change {
    enum verdict verdict;
    double percent, old_mean_ns; /* NAN if unknown */
};

struct row_change baseline_judge(const struct baseline *baseline, const struct table *table,
                                 const struct row *row);
