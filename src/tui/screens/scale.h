/* How much time a cell of a timeline stands for. */
#pragma once

#include "tui/view/view.h"

/* The first of 10 ns, 20 ns, 50 ns, 100 ns and so on that is at least this. */
int64_t scale_round(int64_t least_ns);

/* The finest scale at which the processes' whole life fits. */
int64_t scale_of_life(const struct view *view, int width);

/* The scale at which a timeline of `width` cells opens. */
int64_t scale_first(const struct view *view, const struct scope *scope, int width);

/* A scale at which a row's usual instance has room for its name, unless few would then be in view.
 */
int64_t scale_of_row(const struct view *view, const struct table *table, const struct row *row,
                     int width);
