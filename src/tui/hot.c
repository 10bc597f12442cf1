/* The Hot screen: tasks by name wherever they nest, with their callers and callees. */
#include "model/query/callers.h"
#include "tui/view.h"

static void build(struct view *view)
{
    tasks_build(view, SHAPE_FLAT, "TASK");
}

static void draw_neighbours(struct rect rect, const char *title, const neighbour_list *list,
                            const struct row *row)
{
    struct pen pen = pen_at(rect, 0);
    pen_print(&pen, theme(ROLE_DIM), "%s%s", title, list->count ? "" : ": none");
    for (int i = 0; i < (int)MIN(list->count, (size_t)MAX(rect.height, 0)); i++) {
        const struct neighbour *const neighbour = &list->items[i];
        pen = pen_at(rect, i + 1);
        pen_print(&pen, 0, "%5.1f%% ",
                  100 * MAX(neighbour->total_ns, 0) / (double)MAX(row->total_ns, 1));
        if (neighbour->path)
            tasks_put_name(&pen, neighbour->path, false, false);
        else
            pen_put(&pen, theme(ROLE_DIM), "(outermost)");
    }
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
    struct neighbours found = neighbours_find(&view->window, &view->place.scope, row->path);
    rect.width = rect.width / 2 - 1;
    draw_neighbours(rect, "Callers", &found.callers, row);
    rect.x += rect.width + 2;
    draw_neighbours(rect, "Callees", &found.callees, row);
    neighbours_free(&found);
}

static bool act(struct view *view, enum request request)
{
    const struct row *const row = tasks_selected(view);
    if (request != REQUEST_ENTER || !row)
        return tasks_act(view, request);

    struct neighbours found = neighbours_find(&view->window, &view->place.scope, row->path);
    list_select(view, view->list.selected);
    if (found.heaviest)
        tasks_select(view, SCREEN_TREE,
                     view->place.scope.one_thread ? found.heaviest->own : found.heaviest->merged);
    view_narrow(view, view->place.scope, SCREEN_TREE);
    neighbours_free(&found);
    return true;
}

const struct screen hot_screen = {"Hot", "No tasks yet.", .build = build, .act = act,
                                  .detail = detail};
