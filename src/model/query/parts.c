#include "model/query/parts.h"

#include "model/query/visit.h"

struct divider {
    const struct table *table;
    const struct row *row;
    bool by_process;
    struct map parts;
};

/* The instances that lack a key have no facet, so their group has no parts. */
static bool counts_in_row(void *context, const struct path *path)
{
    const struct table *const table = ((const struct divider *)context)->table;
    const struct row *const row = ((const struct divider *)context)->row;
    if (row_is_group(row) && !path_is_same_group(path, row->path))
        return false;
    return table_row_path(table, path->task) == row->path->task &&
           !table_is_repeat(table, path->task);
}

static void add_contribution(void *context, const struct contribution *contribution)
{
    struct divider *const divider = context;
    if (!counts_in_row(divider, contribution->path))
        return;
    const struct thread *const thread = divider->by_process ? NULL : contribution->thread;
    const void *const key = thread ? (const void *)thread : contribution->process;
    struct part *const part = MAP_GET(struct part, &divider->parts, key);
    *part = (struct part){contribution->process, thread,
                          part->total_ns + contribution_ns(contribution)};
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct part *)b)->total_ns, ((const struct part *)a)->total_ns);
}

parts parts_of_row(const struct window *window, const struct scope *scope,
                   const struct table *table, const struct row *row, bool by_process)
{
    struct divider divider = {table, row, by_process, {0}};
    const unsigned visiting =
        (row_is_group(row) ? VISIT_FACETS : VISIT_TASKS) | (by_process ? VISIT_MERGED : 0);
    visit_few_contributions(window, scope, visiting, counts_in_row, add_contribution, &divider);

    parts list = {0};
    MAP_EACH (const struct part, part, &divider.parts)
        if (part->total_ns > 0)
            vec_push(&list, *part);
    map_free(&divider.parts);
    vec_sort(&list, largest_first);
    return list;
}
