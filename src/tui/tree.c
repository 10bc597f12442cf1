/* The Tree screen: tasks as they nest, with folding. */
#include "tui/view.h"

static void build(struct view *view)
{
    tasks_build(view, SHAPE_TREE, "TASK");
}

static bool is_folded(const struct view *view, const struct row *row)
{
    return MAP_FIND(void, &view->folded, row->path) != NULL;
}

static void set_folded(struct view *view, const struct row *row, bool folded)
{
    if (folded && row->first_child)
        MAP_GET(char, &view->folded, row->path);
    else if (is_folded(view, row))
        map_remove(&view->folded, MAP_FIND(void, &view->folded, row->path));
    tasks_select(view, SCREEN_TREE, row->path);
}

static void fold_all(struct view *view, const struct row *selected)
{
    const bool unfolds = map_count(&view->folded) > 0;
    map_free(&view->folded);
    for (size_t i = 0; !unfolds && i < view->table.rows.count; i++)
        if (view->table.rows.items[i]->first_child)
            MAP_GET(char, &view->folded, view->table.rows.items[i]->path);
    while (!unfolds && selected->parent)
        selected = selected->parent;
    tasks_select(view, SCREEN_TREE, selected->path);
}

/* Goes down through the largest child for as long as that has more time than the row itself. */
static void follow_hottest(struct view *view, const struct row *row)
{
    for (const struct row *hottest = row; hottest;) {
        row = hottest;
        hottest = NULL;
        for (const struct row *child = row->first_child; child; child = child->next_sibling)
            if (path_kind(child->path)->nests &&
                child->total_ns > (hottest ? hottest->total_ns : row->self_ns))
                hottest = child;
    }
    tasks_select(view, SCREEN_TREE, row->path);
}

/* Unlike a list's search, this looks inside folded rows. */
static bool search(struct view *view, const struct row *from, int step)
{
    const size_t count = view->table.rows.count;
    for (size_t i = step != 0; view->search[0] && i <= count; i++) {
        const struct row *const row =
            view->table.rows.items[(from->number - 1 + (step < 0 ? count - i : i)) % count];
        if (strcasestr(row->path->title, view->search)) {
            tasks_select(view, SCREEN_TREE, row->path);
            return true;
        }
    }
    return false;
}

static bool act(struct view *view, enum request request)
{
    const struct row *const row = tasks_selected(view);
    if (!row)
        return false;

    switch (request) {
    case REQUEST_ENTER:
        set_folded(view, row, !is_folded(view, row));
        return true;
    case REQUEST_UNFOLD:
    case REQUEST_RIGHT:
        set_folded(view, row, false);
        return true;
    case REQUEST_FOLD:
    case REQUEST_LEFT:
        if ((row->first_child && !is_folded(view, row)) || !row->parent)
            set_folded(view, row, true);
        else
            set_folded(view, row->parent, request == REQUEST_FOLD);
        return true;
    case REQUEST_FOLD_ALL:
        fold_all(view, row);
        return true;
    case REQUEST_HOTTEST:
        follow_hottest(view, row);
        return true;
    case REQUEST_SEARCH:
        return search(view, row, 0);
    case REQUEST_NEXT_MATCH:
    case REQUEST_PREVIOUS_MATCH:
        return search(view, row, request == REQUEST_NEXT_MATCH ? 1 : -1);
    default:
        return tasks_act(view, request);
    }
}

const struct screen tree_screen = {"Tree", "No tasks yet.", .build = build, .act = act,
                                   .detail = detail_of_selected_row};
