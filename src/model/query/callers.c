#include "model/query/callers.h"

#include "model/query/visit.h"

struct neighbour_search {
    const struct path *centre, *heaviest;
    double heaviest_ns;
    struct map callers, callees; /* struct neighbour, by path */
};

static void add_neighbour(struct map *map, const struct path *path, double ns)
{
    struct neighbour *const neighbour = MAP_GET(struct neighbour, map, path);
    *neighbour = (struct neighbour){path, neighbour->total_ns + ns};
}

static void take_contribution(void *context, const struct contribution *contribution)
{
    struct neighbour_search *const search = context;
    const struct path *const path = contribution->path, *const parent = path->key.parent;
    const double ns = contribution_ns(contribution);
    if (path->repeats_name)
        return;
    if (path->flat == search->centre) {
        add_neighbour(&search->callers, parent ? parent->flat : NULL, ns);
        if (!search->heaviest || ns > search->heaviest_ns)
            search->heaviest = path, search->heaviest_ns = ns;
    }
    if (parent && parent->flat == search->centre)
        add_neighbour(&search->callees, path->flat, ns);
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct neighbour *)b)->total_ns,
                   ((const struct neighbour *)a)->total_ns);
}

/* Frees the map. */
static neighbour_list sorted(struct map *map)
{
    neighbour_list list = {0};
    MAP_EACH (const struct neighbour, neighbour, map)
        vec_push(&list, *neighbour);
    vec_sort(&list, largest_first);
    map_free(map);
    return list;
}

struct neighbours neighbours_find(const struct window *window, const struct scope *scope,
                                  const struct path *flat)
{
    struct neighbour_search search = {.centre = flat};
    visit_contributions(window, scope, VISIT_MERGED, take_contribution, &search);
    return (struct neighbours){sorted(&search.callers), sorted(&search.callees), search.heaviest};
}

void neighbours_free(struct neighbours *neighbours)
{
    vec_free(&neighbours->callers);
    vec_free(&neighbours->callees);
}
