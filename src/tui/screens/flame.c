#include "tui/screens/flame.h"

#include <math.h>

#include "tui/screens/detail.h"
#include "tui/screens/tasks.h"
#include "tui/view/label.h"

enum { REQUEST_ZOOM_IN = REQUEST_AFTER_TASKS, REQUEST_ZOOM_OUT, REQUEST_SHOW_ALL };

struct state {
    const struct path *root; /* the bar that has the full width; null if it is not zoomed in */
};

static struct state *state_of(const struct page *page)
{
    return page->state;
}

/* The list holds the bars that are wide enough to draw, each before those beneath it. */
struct bar {
    const struct row *row;
    int line, x, width;
};
typedef VEC(struct bar) bars;

FIELD_GETTER(get_name, struct bar, bar, value_text(xstrcopy(bar->row->path->title), 0))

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

static void build(struct page *page)
{
    const struct scope scope = page_scope(page);
    const int width = page->body.width - 2;
    bars list = {0};

    /* The rows are sorted by name, so that bars keep their places. */
    table_build(&page->table, &page->view->window, &scope,
                &(struct table_options){SHAPE_NESTING, .search_spans = true,
                                        .sort = column_with_key("name")});
    const struct row *const root =
        state_of(page)->root ? table_find(&page->table, state_of(page)->root) : NULL;
    if (root) {
        vec_push(&list, (struct bar){root, 0, 1, width});
        place_siblings(&list, root->first_child, 1, 1, width, (double)root->total_ns);
    } else if (page->table.rows.count) {
        place_siblings(&list, page->table.rows.items[0], 0, 1, width, 0);
    }
    vec_push(&page->list.fields, (struct field){.title = "", .is_text = true, .get = get_name});
    page->list.storage = list.items;
    VEC_EACH (bar, &list)
        vec_push(&page->list.items, (struct item){{bar->row->path->id}, .data = bar});
    if (!page->list.cursor.has_key)
        page->list.cursor.index = widest(&list);
}

static void draw(struct page *page, struct rect rect)
{
    const struct bar *const selected = list_selected(&page->list);
    struct cursor *const cursor = &page->list.cursor;
    struct pen pen = pen_at(rect, 0);
    const struct bar *const first = page->list.storage;

    if (!selected) {
        pen_put(&pen, theme(ROLE_HEADING), " No nested task has any time in this window.");
        pen_fill(&pen, theme(ROLE_HEADING));
        return;
    }
    const bool is_zoomed = first->row->path == state_of(page)->root;
    const double all_ns =
        is_zoomed ? (double)first->row->total_ns : work_ns(page->table.rows.items[0]);
    pen_print(&pen, theme(ROLE_HEADING), " The full width is %s; the selection is %.1f%% of it. %s",
              format_duration((uint64_t)fmin(all_ns, (double)TIME_MAX)).text,
              100 * (double)selected->row->total_ns / fmax(all_ns, 1),
              is_zoomed ? "Esc zooms out." : "Enter zooms in.");
    pen_fill(&pen, theme(ROLE_HEADING));

    rect.y++, rect.height--;
    int lines = 0;
    VEC_EACH (item, &page->list.items)
        lines = MAX(lines, ((const struct bar *)item->data)->line + 1);
    pen = pen_at(rect, lines + 1);
    if (!is_zoomed)
        tasks_put_outside(&pen, page);

    cursor->top =
        (size_t)CLAMP((int)cursor->top, MAX(selected->line - rect.height + 1, 0), selected->line);
    VEC_EACH (item, &page->list.items) {
        const struct bar *const bar = item->data;
        pen = pen_at(rect, bar->line - (int)cursor->top);
        pen.x += bar->x;
        label_put_bar(&pen, bar->width, bar->row->path, bar == selected, glyphs->bar_start, NULL);
    }
}

/* Selects the bar of a line that is nearest to `x`. `side` is -1 to look left, 1 right, 0 both. */
static void select_near(struct page *page, int line, int x, int side)
{
    int nearest = INT16_MAX;
    VEC_EACH (item, &page->list.items) {
        const struct bar *const bar = item->data;
        const int distance = x < bar->x ? bar->x - x : MIN(bar->x + bar->width - 1 - x, 0);
        if (bar->line == line && abs(distance) < nearest && (!side || distance * side > 0)) {
            nearest = abs(distance);
            list_select(&page->list, (size_t)(item - page->list.items.items));
        }
    }
}

static void zoom(struct page *page, const struct path *root)
{
    list_keep_selection(&page->list);
    state_of(page)->root = root;
    page->view->is_stale = true;
}

static void select_heaviest_child(struct page *page, const struct bar *parent)
{
    int most = 0;
    VEC_EACH (item, &page->list.items) {
        const struct bar *const bar = item->data;
        if (bar->row->parent == parent->row && bar->width > most) {
            most = bar->width;
            list_select(&page->list, (size_t)(item - page->list.items.items));
        }
    }
}

static bool act(struct page *page, int request)
{
    const struct bar *const bar = list_selected(&page->list);
    if (!bar)
        return false;

    switch (request) {
    case REQUEST_UP:
        select_near(page, bar->line - 1, bar->x + bar->width / 2, 0);
        return true;
    case REQUEST_DOWN:
        select_heaviest_child(page, bar);
        return true;
    case REQUEST_LEFT:
    case REQUEST_RIGHT:
        select_near(page, bar->line, bar->x, request == REQUEST_LEFT ? -1 : 1);
        return true;
    case REQUEST_ENTER:
    case REQUEST_ZOOM_IN:
        zoom(page, bar->row->path);
        return true;
    case REQUEST_BACK:
    case REQUEST_ZOOM_OUT:
    case REQUEST_SHOW_ALL:
        if (!state_of(page)->root)
            return false;
        zoom(page, request == REQUEST_ZOOM_OUT ? state_of(page)->root->key.parent : NULL);
        return true;
    case REQUEST_SLOWEST:
        tasks_show_slowest(page, bar->row);
        return true;
    default:
        return (request == REQUEST_FIRST || request == REQUEST_LAST) &&
               list_act(&page->list, request);
    }
}

static void click(struct page *page, int line, int x)
{
    const size_t before = page->list.selected;
    select_near(page, line - 1 + (int)page->list.cursor.top, x, 0);
    const struct bar *const bar = list_selected(&page->list);
    if (bar && before == page->list.selected && bar->line == line - 1 + (int)page->list.cursor.top)
        act(page, REQUEST_ENTER);
}

static void detail(struct page *page, struct rect rect)
{
    const struct bar *const bar = list_selected(&page->list);
    if (bar)
        detail_of_row(page, rect, bar->row);
}

/* clang-format off */
static const struct binding keys[] = {
    {REQUEST_ZOOM_IN, "Enter + -", "Zoom in to the selection, and out by a level", "+=", 0},
    {REQUEST_ZOOM_OUT, NULL, NULL, "-", 0},
    {REQUEST_SHOW_ALL, "Esc *", "Zoom all the way out", "*", 0},
    TASKS_SLOWEST_KEY,
    {0}};
/* clang-format on */

const struct screen flame_screen = {
    .name = "Flame",
    .digit = '6',
    .is_picture = true,
    .state_size = sizeof(struct state),
    .build = build,
    .act = act,
    .draw = draw,
    .click = click,
    .detail = detail,
    .keys = keys,
};
