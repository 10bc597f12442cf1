#include "model/query/breakdown.h"

static void add_neighbour(struct map *map, const struct path *path, double ns)
{
    struct neighbour *const neighbour = MAP_GET(struct neighbour, map, path);
    *neighbour = (struct neighbour){path, neighbour->total_ns + ns};
}

/* Frees the map. */
static neighbour_list sorted(struct map *map)
{
    neighbour_list list = {0};
    MAP_EACH (const struct neighbour, neighbour, map)
        vec_push(&list, *neighbour);
    vec_sort_by(neighbour, &list, DESCENDING(neighbour->total_ns));
    map_free(map);
    return list;
}

struct neighbours neighbours_find(const struct window *window, const struct scope *scope,
                                  const struct path *flat)
{
    struct map callers = {0}, callees = {0};
    struct neighbour heaviest = {0};
    contributions list = contributions_of(window, scope, (struct contribution_options){0});
    VEC_EACH (each, &list) {
        const struct path *const path = each->path, *const parent = path->key.parent;
        const double ns = contribution_ns(each);
        if (path->repeats_name)
            continue;
        if (path->flat == flat)
            add_neighbour(&callers, parent ? parent->flat : NULL, ns);
        if (path->flat == flat && (!heaviest.path || ns > heaviest.total_ns))
            heaviest = (struct neighbour){path, ns};
        if (parent && parent->flat == flat)
            add_neighbour(&callees, path->flat, ns);
    }
    vec_free(&list);
    return (struct neighbours){sorted(&callers), sorted(&callees), heaviest.path};
}

void neighbours_free(struct neighbours *neighbours)
{
    vec_free(&neighbours->callers);
    vec_free(&neighbours->callees);
}

struct row_in_table {
    const struct table *table;
    const struct row *row;
};

/* The instances that lack a key have no facet, so their group has no parts. */
static bool counts_in_row(const void *context, const struct path *path)
{
    const struct row_in_table *const wanted = context;
    if (row_is_group(wanted->row) && !path_is_same_group(path, wanted->row->path))
        return false;
    return table_row_path(wanted->table, path->task) == wanted->row->path->task &&
           !table_is_repeat(wanted->table, path->task);
}

parts parts_of_row(const struct window *window, const struct scope *scope,
                   const struct table *table, const struct row *row, bool by_process)
{
    const struct row_in_table wanted = {table, row};
    contributions all = contributions_of(
        window, scope,
        (struct contribution_options){row_is_group(row), !by_process, .is_wanted = counts_in_row,
                                      .context = &wanted});
    struct map sums = {0};
    VEC_EACH (each, &all) {
        const void *const key[] = {each->process, by_process ? NULL : each->thread};
        struct part *const part = MAP_GET(struct part, &sums, key);
        *part = (struct part){key[0], key[1], part->total_ns + contribution_ns(each)};
    }
    vec_free(&all);

    parts list = {0};
    MAP_EACH (const struct part, part, &sums)
        if (part->total_ns > 0)
            vec_push(&list, *part);
    map_free(&sums);
    vec_sort_by(part, &list, DESCENDING(part->total_ns));
    return list;
}
