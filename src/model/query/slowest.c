#include "model/query/slowest.h"

/* An instance in the window beats an earlier one, and otherwise the longer wins. */
static void keep_if_slower(struct instance *best, const struct instance *candidate, int64_t from_ns)
{
    const struct span *const span = &candidate->span, *const old = &best->span;
    const int by_recency = COMPARE(span->end_ns > from_ns, old->end_ns > from_ns);
    const bool is_longer = span->end_ns - span->begin_ns > old->end_ns - old->begin_ns;
    if (!old->path || by_recency > 0 || (by_recency == 0 && is_longer))
        *best = *candidate;
}

static bool is_of_row(const struct table *table, const struct path *row_path,
                      const struct span *span)
{
    return table_row_path(table, span->path) == row_path->task &&
           row_has_instance(table_find(table, row_path), span->metadata);
}

bool slowest_find(const struct window *window, const struct scope *scope, const struct table *table,
                  const struct path *row_path, struct instance *slowest)
{
    const int64_t from_ns = window->period.from_ns;
    *slowest = (struct instance){0};
    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const snapshot = scope_snapshot(window, scope, *process);
        if (!snapshot)
            continue;
        SCOPE_EACH_THREAD (thread, scope, *process)
            for (int tier = 0; tier < TIERS; tier++)
                VEC_EACH (span, &thread->tracks[tier].spans)
                    if (span->begin_ns <= snapshot->until_ns && is_of_row(table, row_path, span))
                        keep_if_slower(slowest, &(struct instance){*process, thread, .span = *span},
                                       from_ns);
        VEC_EACH (task, &snapshot->open) {
            const struct thread *const thread = process_thread(*process, task->thread);
            const struct span span = open_task_span(task);
            if (task->begin_ns && scope_has_thread(scope, &thread->state) &&
                is_of_row(table, row_path, &span))
                keep_if_slower(slowest, &(struct instance){*process, thread, span, .is_open = true},
                               from_ns);
        }
    }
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
    const struct stats *const all = process_path_stats(process, span->path);
    const uint64_t duration_ns = (uint64_t)(span->end_ns - span->begin_ns);
    return all->totals.count > 1 ? stats_share_below(all, duration_ns) : -1;
}

void slow_index_build(struct slow_index *index, const struct window *window,
                      const struct scope *scope, const struct table *table, struct period period)
{
    *index = (struct slow_index){.table = table};
    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const last =
            scope_has_process(scope, *process) ? process_at(*process, period.to_ns) : NULL;
        const struct snapshot *const first = process_at(*process, period.from_ns);
        if (!last)
            continue;
        const struct period times = {first ? first->until_ns : WHOLE_LIFE,
                                     last == process_now(*process) ? TIME_MAX : last->until_ns};
        MAP_EACH (const struct slow_instance, slow, &(*process)->slow.by_id) {
            const struct path *const row_path = table_row_path(table, slow->path);
            if (first != last && period_has(times, slow->end_ns) &&
                scope_has_thread_id(scope, *process, slow->thread))
                vec_push(MAP_GET(retained_instances, &index->by_row, row_path),
                         (struct retained_instance){*process, slow});
        }
    }
    MAP_EACH (retained_instances, list, &index->by_row)
        vec_sort_by(each, list, DESCENDING(slow_duration_ns(each->slow)), each->slow->end_ns);
}

void slow_index_free(struct slow_index *index)
{
    MAP_EACH (retained_instances, list, &index->by_row)
        vec_free(list);
    map_free(&index->by_row);
}

retained_instances slow_index_list(const struct slow_index *index, const struct row *row)
{
    const retained_instances *const all =
        MAP_FIND(retained_instances, &index->by_row, row->path->task);
    retained_instances list = {0};
    for (size_t i = 0; all && i < all->count; i++)
        if (row_has_instance(row, all->items[i].slow->metadata))
            vec_push(&list, all->items[i]);
    return list;
}
