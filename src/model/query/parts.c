#include "model/query/parts.h"

struct divider {
    const struct table *table;
    const struct row *row;
    bool by_process;
    struct map parts;
};

static void add_contribution(void *context, const struct contribution *contribution)
{
    struct divider *const divider = context;
    if (table_row_path(divider->table, contribution->path) != divider->row->path ||
        table_is_repeat(divider->table, contribution->path))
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
    scope_visit(window, scope, add_contribution, &divider);

    parts list = {0};
    MAP_EACH (const struct part, part, &divider.parts)
        if (part->total_ns > 0)
            vec_push(&list, *part);
    map_free(&divider.parts);
    vec_sort(&list, largest_first);
    return list;
}
