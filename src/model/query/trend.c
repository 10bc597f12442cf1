#include "model/query/trend.h"

#include <math.h>

struct trend {
    const struct scope *scope;
    const struct table *table;
    bool wants_p99;
    size_t *numbers; /* for each path's id, its row's number plus one; zero until it is looked up */

    /* For each row, in one interval. */
    double *totals_ns;
    struct stats *ended;
};

static const struct row *row_of(const struct trend *trend, const struct path *path)
{
    if (!path->task || (path_is_facet(path) && path->key.kind != KIND_GROUP) ||
        table_is_repeat(trend->table, path->task))
        return NULL;
    const struct row *const row =
        table_find(trend->table, table_row_path(trend->table, path->task));
    if (!row || !path_is_facet(path))
        return row;
    for (const struct row *child = row->first_child; child; child = child->next_sibling)
        if (path_is_same_group(child->path, path))
            return child;
    return NULL;
}

/* The row's index in `totals_ns` and `ended`. Paths that have no row share index zero. */
static size_t row_index_of(const struct trend *trend, const struct path *path)
{
    size_t *const number = &trend->numbers[path->id];
    if (!*number) {
        const struct row *const row = row_of(trend, path);
        *number = 1 + (row ? row->number : 0);
    }
    return *number - 1;
}

static void add_open_ages(const struct trend *trend, const struct process *process,
                          const open_tasks *tasks, double sign)
{
    VEC_EACH (task, tasks)
        if (!path_kind(task->path)->may_be_instant &&
            scope_has_thread_id(trend->scope, process, task->thread))
            trend->totals_ns[row_index_of(trend, task->path)] += sign * (double)task->age_ns;
}

static void add_interval(const struct trend *trend, const struct process *process,
                         const int64_t *moment)
{
    const struct snapshot *const end = process_at(process, moment[0]);
    const struct snapshot *const start = process_at(process, moment[-1]);
    if (!scope_has_process(trend->scope, process) || end == start)
        return;

    const struct interval *const interval = (const struct interval *)end;
    const struct packed *const changes =
        scope_has_all_threads(trend->scope) ? interval_summed(interval) : &interval->changes;
    VEC_EACH (slice, &changes->slices) {
        if (!scope_has_thread_id(trend->scope, process, slice->thread))
            continue;
        struct unpacker change =
            unpacker_of_slice(&process->accumulator->unpacking, changes, slice);
        while ((trend->wants_p99 ? unpack_change : unpack_totals)(&change)) {
            const size_t index = row_index_of(trend, change.path);
            trend->totals_ns[index] += (double)change.stats.totals.sum_ns;
            if (trend->wants_p99 && index)
                stats_add(&trend->ended[index], &change.stats);
        }
    }
    add_open_ages(trend, process, &end->open, 1);
    add_open_ages(trend, process, &end->open_facets, 1);
    if (start) {
        add_open_ages(trend, process, &start->open, -1);
        add_open_ages(trend, process, &start->open_facets, -1);
    }
}

/* Returns the row's value for this interval, and resets its sums for the next. */
static double take_value(const struct trend *trend, size_t index, int64_t length_ns)
{
    struct stats *const ended = &trend->ended[index];
    double value = MAX(trend->totals_ns[index], 0) / (double)length_ns;
    if (trend->wants_p99) {
        stats_estimate_extremes(ended);
        value = ended->totals.count && ended->histogram.count
                    ? (double)stats_percentile_ns(ended, 0.99)
                    : 0;
    }
    trend->totals_ns[index] = 0;
    stats_free(ended);
    return value;
}

double *trend_of_rows(const struct window *window, const struct scope *scope,
                      const struct table *table, size_t length, bool wants_p99)
{
    const struct session *const session = window->session;
    const size_t rows = table->rows.count;
    struct trend trend = {scope, table, .wants_p99 = wants_p99};
    trend.numbers = xzalloc(catalog_path_count(&session->catalog) + 1, sizeof *trend.numbers);
    trend.totals_ns = xzalloc(rows + 1, sizeof *trend.totals_ns);
    trend.ended = xzalloc(rows + 1, sizeof *trend.ended);
    double *const values = xzalloc(rows * length, sizeof *values);
    const size_t last = session_nearest_moment(session, window->period.to_ns);

    for (size_t step = 0; step < length; step++) {
        const size_t back = length - 1 - step;
        const int64_t *const moment = back < last ? &session->moments.items[last - back] : NULL;
        for (size_t i = 0; moment && i < session->processes.count; i++)
            add_interval(&trend, session->processes.items[i], moment);
        for (size_t row = 0; row < rows; row++)
            values[row * length + step] =
                moment ? take_value(&trend, row + 1, moment[0] - moment[-1]) : -1;
    }
    free(trend.numbers);
    free(trend.totals_ns);
    free(trend.ended);
    return values;
}

double counters_value_at(const struct counter_history *history, int64_t time_ns)
{
    const struct snapshot *const snapshot = process_at(history->process, time_ns);
    if (!snapshot || snapshot->counters.count < history->from_end)
        return NAN;
    const struct counter *const counter =
        &snapshot->counters.items[snapshot->counters.count - history->from_end];
    return counter->name == history->counter->name ? counter_value(counter) : NAN;
}

static void find_range_and_rate(const struct window *window, struct counter_history *history)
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
        first_ns = isnan(first) ? *moment : first_ns;
        first = isnan(first) ? value : first;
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
                find_range_and_rate(window, vec_push(&list, history));
        }
    }
    return list;
}
