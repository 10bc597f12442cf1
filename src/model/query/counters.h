/* A counter's history over a window. */
#pragma once

#include "model/query/scope.h"

struct counter_history {
    const struct process *process;
    const struct counter *counter; /* at the end of the window */
    size_t from_end;               /* counters are listed newest first, so this stays the same */
    double min, max, per_second;   /* NAN if unknown */
};

typedef VEC(struct counter_history) counter_histories;

counter_histories counters_in_scope(const struct window *window, const struct scope *scope);
/* NAN if the counter did not exist yet. */
double counters_value_at(const struct counter_history *history, int64_t time_ns);
