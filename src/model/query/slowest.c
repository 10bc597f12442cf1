#include "model/query/slowest.h"

struct slowest_search {
    const struct table *table;
    const struct path *row_path;
    struct period period;
    struct instance *best;
    bool best_is_recent;
};

static void consider(struct slowest_search *search, const struct instance *candidate,
                     int64_t until_ns)
{
    const struct span *const span = &candidate->span, *const best = &search->best->span;
    if (table_row_path(search->table, span->path) != search->row_path->task ||
        !row_has_instance(table_find(search->table, search->row_path), span->metadata) ||
        span->begin_ns > until_ns)
        return;
    const bool is_recent = span->end_ns > search->period.from_ns;
    if (!best->path || is_recent > search->best_is_recent ||
        (is_recent == search->best_is_recent &&
         span->end_ns - span->begin_ns > best->end_ns - best->begin_ns)) {
        *search->best = *candidate;
        search->best_is_recent = is_recent;
    }
}

static void search_process(struct slowest_search *search, const struct scope *scope,
                           const struct process *process)
{
    const struct snapshot *const snapshot = process_at(process, search->period.to_ns);
    if (!snapshot || !scope_has_process(scope, process))
        return;

    MAP_EACH (const struct thread, thread, &process->threads)
        for (int tier = 0; tier < TIERS && scope_has_thread(scope, &thread->state); tier++)
            VEC_EACH (span, &thread->tracks[tier].spans)
                consider(search, &(struct instance){process, thread, *span, false},
                         snapshot->until_ns);
    VEC_EACH (task, &snapshot->open) {
        const struct thread *const thread = process_thread(process, task->thread);
        if (task->begin_ns && scope_has_thread(scope, &thread->state))
            consider(search, &(struct instance){process, thread, open_task_span(task), true},
                     TIME_MAX);
    }
}

bool slowest_find(const struct window *window, const struct scope *scope, const struct table *table,
                  const struct path *row_path, struct instance *slowest)
{
    struct slowest_search search = {table, row_path, window->period, slowest, false};
    *slowest = (struct instance){0};
    VEC_EACH (process, &window->session->processes)
        search_process(&search, scope, *process);
    return slowest->span.path != NULL;
}

bool slowest_is_gone(const struct window *window, const struct table *table, const struct row *row,
                     const struct instance *held)
{
    /* A span and a maximum are rounded differently, and in a window the maximum is an estimate. */
    const double min_ns =
        (double)row->ended.max_ns * (table->whole_life ? 0.99 : 1 - 2 * PERCENTILE_ERROR) - 2;
    return row->ended.totals.count && (held->span.end_ns <= window->period.from_ns ||
                                       (double)(held->span.end_ns - held->span.begin_ns) < min_ns);
}

double slowest_share_faster(const struct process *process, const struct span *span)
{
    struct stats all = process_path_stats(process, span->path);
    const double share = all.totals.count > 1
                             ? stats_share_below(&all, (uint64_t)(span->end_ns - span->begin_ns))
                             : -1;
    stats_free(&all);
    return share;
}
