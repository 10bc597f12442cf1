/* Finds a lasting step up in the durations of a task, from one interval of history to the next. */
#pragma once

#include "model/data/stats.h"

/* The instances of a task that ended in one interval. There is at least one. */
struct series_point {
    size_t interval; /* its index in the process's history */
    int64_t from_ns, to_ns;
    struct totals totals;
};

typedef VEC(struct series_point) point_list;

static inline double point_level_ns(const struct series_point *point)
{
    return totals_own_mean_ns(&point->totals);
}

/* The index from which the points mostly stay above the level. Their count if they never do. */
size_t step_locate(const point_list *points, double level_ns);

struct step {
    size_t first, at; /* the points from `first` are before it, and those from `at` after it */
    double before_ns, after_ns; /* the median levels */
};

/* False if there is none. A spike does not last, a warm-up goes down, and a drift keeps rising. */
bool step_find(const point_list *points, struct step *step);
