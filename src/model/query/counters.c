#include "model/query/counters.h"

#include <math.h>

double counters_value_at(const struct counter_history *history, int64_t time_ns)
{
    const struct snapshot *const snapshot = process_at(history->process, time_ns);
    if (!snapshot || snapshot->counters.count < history->from_end)
        return NAN;
    const struct counter *const counter =
        &snapshot->counters.items[snapshot->counters.count - history->from_end];
    return counter->name == history->counter->name ? counter_value(counter) : NAN;
}

static void measure(const struct window *window, struct counter_history *history)
{
    double first = NAN;
    int64_t first_ns = 0;
    history->min = history->max = NAN;
    VEC_EACH (moment, &window->session->moments) {
        if (*moment < window->period.from_ns || *moment > window->period.to_ns)
            continue;
        const double value = counters_value_at(history, *moment);
        history->min = fmin(history->min, value);
        history->max = fmax(history->max, value);
        if (isnan(first))
            first = value, first_ns = *moment;
    }
    const int64_t length_ns = window->period.to_ns - first_ns;
    history->per_second =
        length_ns > 0 ? (counter_value(history->counter) - first) * 1e9 / (double)length_ns : NAN;
}

counter_histories counters_in_scope(const struct window *window, const struct scope *scope)
{
    counter_histories list = {0};
    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const snapshot = scope_snapshot(window, scope, *process);
        for (size_t i = 0; snapshot && i < snapshot->counters.count; i++) {
            const struct counter *const counter = &snapshot->counters.items[i];
            const struct counter_history history = {*process, counter,
                                                    .from_end = snapshot->counters.count - i};
            if (scope_has_name(scope, counter->domain, counter->name))
                measure(window, vec_push(&list, history));
        }
    }
    return list;
}
