/* The Hot screen: tasks by name wherever they nest, with their callers and callees. */
#include "tui/view.h"

struct neighbour {
    const struct path *path; /* flat; null for "nothing: it was outermost" */
    double total_ns;
};

struct neighbours {
    const struct path *centre;
    struct map callers, callees;
    const struct path *heaviest; /* of the paths that count in the centre's row */
    double heaviest_ns;
};

static void build(struct view *view)
{
    tasks_build(view, SHAPE_FLAT, "TASK");
}

static void add_neighbour(struct map *map, const struct path *path, double ns)
{
    struct neighbour *const neighbour = MAP_GET(struct neighbour, map, path);
    *neighbour = (struct neighbour){path, neighbour->total_ns + ns};
}

static void take_contribution(void *context, const struct contribution *contribution)
{
    struct neighbours *const found = context;
    const struct path *const path = contribution->path, *const parent = path->key.parent;

    if (path->flat == found->centre && !path->repeats_name) {
        add_neighbour(&found->callers, parent ? parent->flat : NULL, contribution_ns(contribution));
        if (!found->heaviest || contribution_ns(contribution) > found->heaviest_ns)
            found->heaviest = path, found->heaviest_ns = contribution_ns(contribution);
    }
    if (parent && parent->flat == found->centre && !path->repeats_name)
        add_neighbour(&found->callees, path->flat, contribution_ns(contribution));
}

static struct neighbours find_neighbours(const struct view *view, const struct row *row)
{
    struct neighbours found = {.centre = row->path};
    scope_visit(view->session, &view->place.scope, take_contribution, &found);
    return found;
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct neighbour *)b)->total_ns,
                   ((const struct neighbour *)a)->total_ns);
}

/* Frees the map. */
static void draw_neighbours(struct rect rect, const char *title, struct map *map,
                            const struct row *row)
{
    VEC(struct neighbour) sorted = {0};
    MAP_EACH (const struct neighbour, neighbour, map)
        vec_push(&sorted, *neighbour);
    vec_sort(&sorted, largest_first);

    struct pen pen = pen_at(rect, 0);
    pen_print(&pen, theme(ROLE_DIM), "%s%s", title, sorted.count ? "" : ": none");
    for (int i = 0; i < (int)MIN(sorted.count, (size_t)MAX(rect.height, 0)); i++) {
        const struct neighbour *const neighbour = &sorted.items[i];
        pen = pen_at(rect, i + 1);
        pen_print(&pen, 0, "%5.1f%% ",
                  100 * MAX(neighbour->total_ns, 0) / (double)MAX(row->total_ns, 1));
        if (neighbour->path)
            tasks_put_name(&pen, neighbour->path, false, false);
        else
            pen_put(&pen, theme(ROLE_DIM), "(outermost)");
    }
    vec_free(&sorted);
    map_free(map);
}

static void detail(struct view *view, struct rect rect)
{
    enum { ROOM_FOR_BOTH = 150 };
    const struct row *const row = tasks_selected(view);
    if (!row)
        return;

    /* Beside the usual detail if the screen is wide, beneath it if the pane is tall, else alone. */
    if (rect.width >= ROOM_FOR_BOTH) {
        detail_of_row(view, (struct rect){rect.y, 0, rect.height, rect.width * 3 / 5}, row);
        rect =
            (struct rect){rect.y, rect.width * 3 / 5, rect.height, rect.width - rect.width * 3 / 5};
        rect = detail_title(rect, "callers and callees", "");
    } else if (view->detail_size == DETAIL_LARGE) {
        detail_of_row(view, (struct rect){rect.y, 0, rect.height / 2, rect.width}, row);
        rect =
            (struct rect){rect.y + rect.height / 2, 0, rect.height - rect.height / 2, rect.width};
        rect = detail_title(rect, "callers and callees", "");
    } else {
        rect = detail_title(rect, row->path->title, row->path->key.domain);
    }
    struct neighbours found = find_neighbours(view, row);
    rect.width = rect.width / 2 - 1;
    draw_neighbours(rect, "Callers", &found.callers, row);
    rect.x += rect.width + 2;
    draw_neighbours(rect, "Callees", &found.callees, row);
}

static bool act(struct view *view, enum request request)
{
    const struct row *const row = tasks_selected(view);
    if (request != REQUEST_ENTER || !row)
        return tasks_act(view, request);

    struct neighbours found = find_neighbours(view, row);
    list_select(view, view->list.selected);
    if (found.heaviest)
        tasks_select(view, SCREEN_TREE,
                     view->place.scope.one_thread ? found.heaviest->own : found.heaviest->merged);
    view_narrow(view, view->place.scope, SCREEN_TREE);
    map_free(&found.callers);
    map_free(&found.callees);
    return true;
}

const struct screen hot_screen = {"Hot", "No tasks yet.", .build = build, .act = act,
                                  .detail = detail};
