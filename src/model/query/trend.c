#include "model/query/trend.h"

struct trend {
    const struct scope *scope;
    const struct table *table;
    size_t length;
    size_t *numbers; /* for each path's id, its row's number plus one; zero until it is looked up */
    double *values;
};

static void add_to_trend(const struct trend *trend, const struct path *path, size_t step,
                         double share)
{
    if (path_is_facet(path))
        return;
    size_t *const number = &trend->numbers[path->id];
    if (!*number) {
        const struct row *const row = table_find(trend->table, table_row_path(trend->table, path));
        *number = 1 + (row && !table_is_repeat(trend->table, path) ? row->number : 0);
    }
    if (*number > 1)
        trend->values[(*number - 2) * trend->length + step] += share;
}

static void add_open_ages(const struct trend *trend, const struct process *process,
                          const struct snapshot *snapshot, size_t step, double weight)
{
    VEC_EACH (task, &snapshot->open)
        if (!path_kind(task->path)->may_be_instant &&
            scope_has_thread_id(trend->scope, process, task->thread))
            add_to_trend(trend, task->path, step, weight * (double)task->age_ns);
}

static void add_interval(const struct trend *trend, const struct process *process,
                         const int64_t *moment, size_t step)
{
    const struct snapshot *const end = process_at(process, moment[0]);
    const struct snapshot *const start = process_at(process, moment[-1]);
    if (!scope_has_process(trend->scope, process) || end == start)
        return;

    const double weight = 1 / (double)(moment[0] - moment[-1]);
    const struct interval *const interval = (const struct interval *)end;
    const struct packed *const changes =
        scope_has_all_threads(trend->scope) ? interval_pooled(interval) : &interval->changes;
    VEC_EACH (slice, &changes->slices) {
        if (!scope_has_thread_id(trend->scope, process, slice->thread))
            continue;
        struct unpacker change = unpacker_of_slice(&process->pool->unpacking, changes, slice);
        while (unpack_totals(&change))
            add_to_trend(trend, change.path, step, weight * (double)change.stats.totals.sum_ns);
    }
    add_open_ages(trend, process, end, step, weight);
    if (start)
        add_open_ages(trend, process, start, step, -weight);
}

double *trend_of_totals(const struct window *window, const struct scope *scope,
                        const struct table *table, size_t length)
{
    const struct trend trend = {
        scope, table, length,
        xzalloc(catalog_path_count(&window->session->catalog) + 1, sizeof(size_t)),
        xzalloc(table->rows.count * length, sizeof(double))};
    const size_t last = session_nearest_moment(window->session, window->period.to_ns);

    for (size_t step = 0; step < length; step++) {
        const size_t back = length - 1 - step;
        for (size_t i = 0; back < last && i < window->session->processes.count; i++)
            add_interval(&trend, window->session->processes.items[i],
                         &window->session->moments.items[last - back], step);
        for (size_t row = 0; row < table->rows.count; row++) {
            double *const value = &trend.values[row * length + step];
            *value = back < last ? MAX(*value, 0) : -1;
        }
    }
    free(trend.numbers);
    return trend.values;
}
