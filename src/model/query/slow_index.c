#include "model/query/slow_index.h"

static int slowest_first(const void *left, const void *right)
{
    const struct slow_instance *const a = ((const struct retained_instance *)left)->slow;
    const struct slow_instance *const b = ((const struct retained_instance *)right)->slow;
    const int order = COMPARE(slow_duration_ns(b), slow_duration_ns(a));
    return order ? order : COMPARE(a->end_ns, b->end_ns);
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
        vec_sort(list, slowest_first);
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
