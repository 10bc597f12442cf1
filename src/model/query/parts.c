#include "model/query/parts.h"

#include "model/query/visit.h"

struct parts_builder {
    const struct table *table;
    const struct row *row;
    bool by_process;
    struct map parts;
};

/* The instances that lack a key have no facet, so their group has no parts. */
static bool counts_in_row(void *context, const struct path *path)
{
    const struct table *const table = ((const struct parts_builder *)context)->table;
    const struct row *const row = ((const struct parts_builder *)context)->row;
    if (row_is_group(row) && !path_is_same_group(path, row->path))
        return false;
    return table_row_path(table, path->task) == row->path->task &&
           !table_is_repeat(table, path->task);
}

static void add_contribution(void *context, const struct contribution *contribution)
{
    struct parts_builder *const builder = context;
    if (!counts_in_row(builder, contribution->path))
        return;
    const struct thread *const thread = builder->by_process ? NULL : contribution->thread;
    const void *const key = thread ? (const void *)thread : contribution->process;
    struct part *const part = MAP_GET(struct part, &builder->parts, key);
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
    struct parts_builder builder = {table, row, by_process, {0}};
    const unsigned visiting =
        (row_is_group(row) ? VISIT_FACETS : VISIT_TASKS) | (by_process ? VISIT_MERGED : 0);
    visit_few_contributions(window, scope, visiting, counts_in_row, add_contribution, &builder);

    parts list = {0};
    MAP_EACH (const struct part, part, &builder.parts)
        if (part->total_ns > 0)
            vec_push(&list, *part);
    map_free(&builder.parts);
    vec_sort(&list, largest_first);
    return list;
}
