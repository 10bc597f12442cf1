/* The Hot screen lists tasks by name, wherever they nest, with their callers and callees. */
#include "model/query/breakdown.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/task_list.h"
#include "tui/view/label.h"

static void build(struct page *page)
{
    tasks_build(page, SHAPE_FLAT, "TASK", NULL);
}

static void draw_neighbours(struct rect rect, const char *title, const neighbour_list *list,
                            const struct row *row)
{
    struct pen pen = pen_at(rect, 0);
    pen_printf(&pen, theme(ROLE_DIM), "%s%s", title, list->count ? "" : ": none");
    for (int i = 0; i < (int)MIN(list->count, (size_t)MAX(rect.height, 0)); i++) {
        const struct neighbour *const neighbour = &list->items[i];
        pen = pen_at(rect, i + 1);
        pen_printf(&pen, 0, "%5.1f%% ",
                   100 * MAX(neighbour->total_ns, 0) / (double)MAX(row->total_ns, 1));
        if (neighbour->path)
            label_put_name(&pen, neighbour->path, BADGE_NONE, false);
        else
            pen_put(&pen, theme(ROLE_DIM), "(outermost)");
    }
}

static void detail(const struct page *page, struct rect rect, const void *selected)
{
    enum { SIDE_BY_SIDE_WIDTH = 150 };
    const struct row *const row = selected;
    /* Callers and callees go beside the row's figures if the pane is wide, beneath them if it is
     * tall, and otherwise in their place. */
    if (row_is_group(row)) {
        detail_of_row(page, rect, row);
        return;
    }
    if (rect.width >= SIDE_BY_SIDE_WIDTH) {
        detail_of_row(page, (struct rect){rect.y, 0, rect.height, rect.width * 3 / 5}, row);
        rect =
            (struct rect){rect.y, rect.width * 3 / 5, rect.height, rect.width - rect.width * 3 / 5};
        rect = detail_title(rect, "callers and callees", "");
    } else if (page->view->detail_size == DETAIL_LARGE) {
        detail_of_row(page, (struct rect){rect.y, 0, rect.height / 2, rect.width}, row);
        rect = detail_title(rect_below(rect, rect.height / 2), "callers and callees", "");
    } else {
        rect = detail_title(rect, row->path->title, row->path->key.domain);
    }
    struct neighbours found =
        neighbours_find(&page->view->window, &page->view->location.scope, row->path);
    rect.width = rect.width / 2 - 1;
    draw_neighbours(rect, "Callers", &found.callers, row);
    rect.x += rect.width + 2;
    draw_neighbours(rect, "Callees", &found.callees, row);
    neighbours_free(&found);
}

static void find_in_tree(struct page *page, const void *selected)
{
    const struct row *const row = selected;
    view_select_heaviest(page->view, row->path->task);
    view_narrow(page->view, page->view->location.scope, SCREEN_TREE);
}

/* The caller switches to Tree. This only passes on the selection, if the user has made one. */
static bool handle(struct page *page, int request)
{
    const struct row *const row = list_selected(&page->list);
    if (row && request == REQUEST_TREE_OR_FLAT && page->list.cursor.has_key)
        view_select_heaviest(page->view, row->path->task);
    return false;
}

const struct screen_type hot_screen = {
    .name = "Hot",
    .hotkey = '4',
    TASKS_SCREEN,
    .build = build,
    .handle = handle,
    .detail = detail,
    .keys = {{REQUEST_ENTER, "Enter", "Find the task in the tree", .act = find_in_tree},
             TASKS_KEYS},
};
