/* Chooses the scale of a timeline, which is the time that one cell of the terminal stands for. */
#pragma once

#include "tui/view/view.h"

/* Rounds up to the next of 10 ns, 20 ns, 50 ns, 100 ns and so on. */
int64_t scale_round(int64_t min_ns);

/* The finest scale at which all the time since the first process began fits in `width` cells. */
int64_t scale_of_life(const struct view *view, int width);

/* The scale at which a timeline of `width` cells opens. */
int64_t scale_initial(const struct view *view, const struct scope *scope, int width);

/* A scale at which the row's median instance has room for its name, and a few are in view. */
int64_t scale_of_row(const struct view *view, const struct table *table, const struct row *row,
                     int width);
