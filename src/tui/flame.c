/* The Flame screen: the tree as an icicle graph, each bar as wide as its share of the time. */
#include <math.h>

#include "tui/view.h"

/* The list holds the bars that are wide enough to draw, each before those beneath it. */
struct bar {
    const struct row *row;
    int line, x, width;
};
typedef VEC(struct bar) bars;

FIELD_GETTER(get_name, struct bar, bar, cell_of_text(xstrcopy(bar->row->path->title), 0))

static double work_ns(const struct row *first)
{
    double total_ns = 0;
    for (const struct row *row = first; row; row = row->next_sibling)
        total_ns += path_is_work(row->path) ? (double)row->total_ns : 0;
    return total_ns;
}

static void place_siblings(bars *list, const struct row *first, int line, double x, double width,
                           double parent_ns)
{
    const double cells_per_ns = width / fmax(fmax(parent_ns, work_ns(first)), 1);
    for (const struct row *row = first; row; row = row->next_sibling) {
        const double own_width = path_is_work(row->path) ? (double)row->total_ns * cells_per_ns : 0;
        const int cells = (int)(lround(x + own_width) - lround(x));
        if (cells > 0) {
            vec_push(list, (struct bar){row, line, (int)lround(x), cells});
            place_siblings(list, row->first_child, line + 1, x, own_width, (double)row->total_ns);
        }
        x += own_width;
    }
}

static size_t widest(const bars *list)
{
    size_t best = 0;
    for (size_t i = 1; i < list->count; i++)
        if (list->items[i].width > list->items[best].width)
            best = i;
    return best;
}

static void build(struct view *view)
{
    const struct scope scope = view_scope(view);
    const int width = view->body.width - 2;
    bars list = {0};

    /* By name, so that bars keep their places. */
    table_build(&view->table, &view->window, &scope,
                &(struct table_options){SHAPE_NESTING, .search_spans = true,
                                        .sort = column_with_key("name")});
    const struct row *const root =
        view->flame_root ? table_find(&view->table, view->flame_root) : NULL;
    if (root) {
        vec_push(&list, (struct bar){root, 0, 1, width});
        place_siblings(&list, root->first_child, 1, 1, width, (double)root->total_ns);
    } else if (view->table.rows.count) {
        place_siblings(&list, view->table.rows.items[0], 0, 1, width, 0);
    }
    vec_push(&view->list.fields, (struct field){.title = "", .is_text = true, .get = get_name});
    view->list.storage = list.items;
    VEC_EACH (bar, &list)
        vec_push(&view->list.items, (struct item){{bar->row->path->id}, bar, false});
    if (!view_cursor(view)->has_key)
        view_cursor(view)->index = widest(&list);
}

static void draw(struct view *view, struct rect rect)
{
    const struct bar *const selected = list_selected(&view->list);
    struct cursor *const cursor = view_cursor(view);
    struct pen pen = pen_at(rect, 0);
    const struct bar *const first = view->list.storage;

    if (!selected) {
        pen_put(&pen, theme(ROLE_HEADING), " No nested task has any time in this window.");
        pen_fill(&pen, theme(ROLE_HEADING));
        return;
    }
    const bool is_zoomed = first->row->path == view->flame_root;
    const double all_ns =
        is_zoomed ? (double)first->row->total_ns : work_ns(view->table.rows.items[0]);
    pen_print(&pen, theme(ROLE_HEADING), " The full width is %s; the selection is %.1f%% of it. %s",
              format_duration((uint64_t)fmin(all_ns, (double)TIME_MAX)).text,
              100 * (double)selected->row->total_ns / fmax(all_ns, 1),
              is_zoomed ? "Esc zooms out." : "Enter zooms in.");
    pen_fill(&pen, theme(ROLE_HEADING));

    rect.y++, rect.height--;
    cursor->top =
        (size_t)CLAMP((int)cursor->top, MAX(selected->line - rect.height + 1, 0), selected->line);
    VEC_EACH (item, &view->list.items) {
        const struct bar *const bar = item->data;
        pen = pen_at(rect, bar->line - (int)cursor->top);
        pen.x += bar->x;
        draw_named_bar(&pen, bar->width, bar->row->path, bar == selected, glyphs->bar_start, NULL);
    }
}

/* Selects the bar of a line that is nearest to a column, on one side of it or, with zero, on
 * either. */
static void select_near(struct view *view, int line, int x, int side)
{
    int nearest = INT16_MAX;
    VEC_EACH (item, &view->list.items) {
        const struct bar *const bar = item->data;
        const int distance = x < bar->x ? bar->x - x : MIN(bar->x + bar->width - 1 - x, 0);
        if (bar->line == line && abs(distance) < nearest && (!side || distance * side > 0)) {
            nearest = abs(distance);
            list_select(view, (size_t)(item - view->list.items.items));
        }
    }
}

static void zoom(struct view *view, const struct path *root)
{
    list_select(view, view->list.selected);
    view->flame_root = root;
    view->is_stale = true;
}

static void select_heaviest_child(struct view *view, const struct bar *parent)
{
    int most = 0;
    VEC_EACH (item, &view->list.items) {
        const struct bar *const bar = item->data;
        if (bar->row->parent == parent->row && bar->width > most) {
            most = bar->width;
            list_select(view, (size_t)(item - view->list.items.items));
        }
    }
}

static bool act(struct view *view, enum request request)
{
    const struct bar *const bar = list_selected(&view->list);
    if (!bar)
        return false;

    switch (request) {
    case REQUEST_UP:
        select_near(view, bar->line - 1, bar->x + bar->width / 2, 0);
        return true;
    case REQUEST_DOWN:
        select_heaviest_child(view, bar);
        return true;
    case REQUEST_LEFT:
    case REQUEST_RIGHT:
        select_near(view, bar->line, bar->x, request == REQUEST_LEFT ? -1 : 1);
        return true;
    case REQUEST_ENTER:
    case REQUEST_UNFOLD:
        zoom(view, bar->row->path);
        return true;
    case REQUEST_BACK:
    case REQUEST_FOLD:
    case REQUEST_FOLD_ALL:
        if (!view->flame_root)
            return false;
        zoom(view, request == REQUEST_FOLD ? view->flame_root->key.parent : NULL);
        return true;
    case REQUEST_SLOWEST:
        tasks_show_slowest(view, bar->row);
        return true;
    default:
        return (request == REQUEST_FIRST || request == REQUEST_LAST) && list_act(view, request);
    }
}

static void click(struct view *view, int line, int x)
{
    const size_t before = view->list.selected;
    select_near(view, line - 1 + (int)view_cursor(view)->top, x, 0);
    const struct bar *const bar = list_selected(&view->list);
    if (bar && before == view->list.selected && bar->line == line - 1 + (int)view_cursor(view)->top)
        act(view, REQUEST_ENTER);
}

static void detail(struct view *view, struct rect rect)
{
    const struct bar *const bar = list_selected(&view->list);
    if (bar)
        detail_of_row(view, rect, bar->row);
}

const struct screen flame_screen = {"Flame",          .build = build, .act = act,
                                    .detail = detail, .draw = draw,   .click = click};
