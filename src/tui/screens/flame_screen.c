/* The Flame screen shows the tree as an icicle graph, where a bar is as wide as its time. */
#include <math.h>

#include "model/query/activity.h"
#include "model/query/calls.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/call_chain.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/task_list.h"
#include "tui/view/label.h"
#include "tui/view/state_bar.h"

enum { REQUEST_TOGGLE_LINKS = REQUEST_PRIVATE, REQUEST_TOGGLE_FUNCTIONS };

struct flame_bar {
    const struct row *row;
    const struct call *call; /* null in the bar of the row itself */
    double ns;
    struct split split; /* a function's running, ready and blocked time */
    int line, x, width;
};

/* The bar that is zoomed to the full width. All zeros means no zoom. */
struct flame_zoom {
    const struct path *path;
    uint64_t call; /* the id of a function's call, or zero for the row itself */
};

struct flame {
    VEC(struct flame_bar) bars; /* only bars that are wide enough to draw, parents first */
    struct call_tree calls;
    double *row_ns; /* the time of each row's bar, by its number */
    double full_ns;
    int lines;
    bool is_zoomed;
    bool has_outside_line; /* the last bar is the time outside any task, and is not to scale */

    /* These survive a rebuild. */
    struct flame_zoom zoom;
    bool shows_links, hides_functions;
};

/*
 * Returns the time of each row's bar, by row number, with the total at index 0. Linked children,
 * which name their parent by an ITT id, run on other threads, so they widen their parent. An
 * overlapped task, frame or region gets a bar only if it has a parent or children, and is then at
 * least as wide as those children.
 */
static double *compute_bar_times(const struct table *table)
{
    double *const ns = xzalloc(table->rows.count + 1, sizeof *ns);
    for (size_t i = table->rows.count; i-- > 0;) {
        const struct row *const row = table->rows.items[i];
        const bool has_link = table->shape == SHAPE_TREE && !path_kind(row->path)->nests &&
                              (row->first_child || row->path->key.linked);
        double *const own = &ns[row->number];
        *own = path_is_ordinary_task(row->path)
                   ? fmax(*own + (double)row->self_ns, (double)row->total_ns)
               : has_link ? fmax(*own, (double)row->total_ns)
                          : 0;
        ns[row->parent ? row->parent->number : 0] += *own;
    }
    return ns;
}

static bool add_bar(struct flame *flame, struct flame_bar bar, double x, double width)
{
    bar.x = (int)lround(x);
    bar.width = (int)lround(x + width) - bar.x;
    if (bar.width > 0) {
        vec_push(&flame->bars, bar);
        flame->lines = MAX(flame->lines, bar.line + 1);
    }
    return bar.width > 0;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const struct call *const *)a)->name, (*(const struct call *const *)b)->name);
}

static struct flame_bar bar_of_call(const struct row *row, const struct call *call,
                                    const struct estimate *estimate, int line)
{
    const struct split split = estimate_split(estimate, &call->total);
    return (struct flame_bar){row, call, (double)split_sum_ns(split), split, .line = line};
}

static void place_calls(struct flame *flame, const struct row *row, const struct call *parent,
                        const struct estimate *estimate, int line, double x, double cells_per_ns)
{
    VEC(const struct call *) calls = {0};
    for (const struct call *call = parent->first_child; call; call = call->next_sibling)
        vec_push(&calls, call);
    vec_sort(&calls, by_name);
    VEC_EACH (call, &calls) {
        const struct flame_bar bar = bar_of_call(row, *call, estimate, line);
        if (add_bar(flame, bar, x, bar.ns * cells_per_ns))
            place_calls(flame, row, *call, estimate, line + 1, x, cells_per_ns);
        x += bar.ns * cells_per_ns;
    }
    vec_free(&calls);
}

static const struct call *root_of(const struct flame *flame, const struct row *row)
{
    return call_tree_root(&flame->calls, row_is_outside(row) ? NULL : row->path);
}

static void place_row(struct flame *flame, const struct row *row, double ns, int line, double x,
                      double width)
{
    if (!add_bar(flame, (struct flame_bar){row, .ns = ns, .line = line}, x, width))
        return;
    const double cells_per_ns = width / fmax(ns, 1), end = x + width;
    for (const struct row *child = row->first_child; child; child = child->next_sibling) {
        const double child_ns = flame->row_ns[child->number];
        place_row(flame, child, child_ns, line + 1, x, child_ns * cells_per_ns);
        x += child_ns * cells_per_ns;
    }
    const struct call *const root = root_of(flame, row);
    if (!root)
        return;
    /* Samples can add up to more than the width that very short child tasks leave. */
    const struct estimate estimate = estimate_for(row, root);
    const double sampled_ns = (double)split_sum_ns(estimate_split(&estimate, &root->total));
    place_calls(flame, row, root, &estimate, line + 1, x,
                fmin(cells_per_ns, (end - x) / fmax(sampled_ns, 1)));
}

static void place_zoomed(struct flame *flame, const struct row *row, uint64_t call_id, int width)
{
    const struct call *const root = root_of(flame, row), *call = call_id ? root : NULL;
    while (call && call->id != call_id)
        call = call_next(call, root);
    if (!call) {
        flame->full_ns = row_is_outside(row) ? (double)row->total_ns : flame->row_ns[row->number];
        place_row(flame, row, flame->full_ns, 0, 1, width);
        return;
    }
    const struct estimate estimate = estimate_for(row, root);
    const struct flame_bar bar = bar_of_call(row, call, &estimate, 0);
    flame->full_ns = bar.ns;
    add_bar(flame, bar, 1, width);
    place_calls(flame, row, call, &estimate, 1, 1, width / fmax(bar.ns, 1));
}

/* `outside` is the row for the time outside any task, or null. With no tasks, it is the root. */
static void lay_out(struct flame *flame, const struct table *table, const struct row *outside,
                    bool has_tasks, int width)
{
    const struct flame_zoom zoom = flame->zoom;
    flame->row_ns = compute_bar_times(table);
    flame->lines = 0;
    const struct row *const root =
        zoom.path == &outside_path ? outside : table_find(table, zoom.path);
    flame->is_zoomed = root != NULL;
    flame->has_outside_line = false;
    if (root) {
        place_zoomed(flame, root, zoom.call, width);
    } else if (!has_tasks && outside && root_of(flame, outside)) {
        place_zoomed(flame, outside, 0, width);
    } else {
        double x = 1;
        flame->full_ns = flame->row_ns[0];
        for (const struct row *row = table->rows.count ? table->rows.items[0] : NULL; row;
             row = row->next_sibling) {
            const double cells = flame->row_ns[row->number] * width / fmax(flame->full_ns, 1);
            place_row(flame, row, flame->row_ns[row->number], 0, x, cells);
            x += cells;
        }
        /* Idle time would dwarf the tasks, so its bar has its own line and is not to scale. */
        flame->has_outside_line = outside != NULL;
        if (outside)
            add_bar(flame,
                    (struct flame_bar){outside, .ns = (double)outside->total_ns,
                                       .line = flame->lines + 1},
                    1, width);
    }
}

FIELD_GETTER(get_name, struct flame_bar, bar,
             value_text(bar->call ? bar->call->name : bar->row->path->title, 0))

static void build(struct page *page)
{
    struct flame *const flame = page->state;
    const struct scope scope = page_scope(page);

    /* The rows are sorted by name, so that bars keep their places. */
    table_build(&page->table, &page->view->window, &scope,
                &(struct table_options){flame->shows_links ? SHAPE_TREE : SHAPE_NESTING,
                                        .search_spans = true, .sort = column_with_key("name")});
    if (!flame->hides_functions)
        call_tree_build(&flame->calls, &page->view->window, &scope, &page->table, CALLS_TOP_DOWN);
    lay_out(flame, &page->table, tasks_build_outside_row(page), page->view->summary.with_tasks > 0,
            page->body.width - 2);

    vec_push(&page->list.fields, (struct field){.title = "", .is_text = true, .get = get_name});
    const struct flame_bar *widest = flame->bars.items;
    VEC_EACH (bar, &flame->bars) {
        list_add(&page->list, bar, bar->row->path->id, bar->call ? bar->call->id : 0);
        widest = bar->width > widest->width && !row_is_outside(bar->row) ? bar : widest;
    }
    if (!page->list.cursor.has_key && widest)
        page->list.cursor.index = (size_t)(widest - flame->bars.items);
}

static void release(struct page *page)
{
    struct flame *const flame = page->state;
    vec_free(&flame->bars);
    call_tree_free(&flame->calls);
    free(flame->row_ns);
    flame->row_ns = NULL;
}

static void put_bar(struct pen *pen, const struct page *page, const struct flame_bar *bar,
                    bool is_selected)
{
    const struct flame *const flame = page->state;
    enum { MIN_WIDTH_FOR_NAME = 3 };
    const attr_t selected = theme(ROLE_BOLD) | A_REVERSE | A_UNDERLINE;
    if (bar->call) {
        struct pen own = pen_reserve(pen, bar->width);
        const enum color_role fill = ROLE_RUNNING_FILL + (states_role(bar->split) - ROLE_RUNNING);
        own.highlight = is_selected ? selected : theme(fill);
        pen_put(&own, 0, glyphs->thin_bar);
        pen_shorten(&own, 0, pen_remaining(&own) >= MIN_WIDTH_FOR_NAME ? bar->call->name : "", 0);
        pen_fill(&own, 0);
    } else if (row_is_outside(bar->row) && flame->has_outside_line) {
        pen_printf(pen, is_selected ? selected : theme(ROLE_DIM),
                   " " OUTSIDE_TITLE "  %s, or %.0f%% of one thread's time ",
                   format_duration(bar->row->total_ns).text,
                   100 * bar->ns / (double)MAX(page->table.window_ns, 1));
    } else {
        label_put_bar(pen, bar->width, bar->row->path,
                      is_selected ? EMPHASIS_SELECTED : EMPHASIS_NONE, glyphs->bar_start, NULL);
    }
}

static void draw_heading(const struct flame *flame, const struct flame_bar *selected,
                         struct rect rect)
{
    struct pen pen = pen_at(rect, 0);
    pen.highlight = theme(ROLE_HEADING);
    if (!selected || flame->full_ns <= 0) {
        pen_put(&pen, 0, " No nested task has any time in this window.");
    } else {
        pen_printf(&pen, 0, " The full width is %s", format_duration_if_known(flame->full_ns).text);
        if (!flame->has_outside_line || !row_is_outside(selected->row))
            pen_printf(&pen, 0, "; the selection is %s%.1f%% of it", selected->call ? "~" : "",
                       100 * selected->ns / flame->full_ns);
        pen_put(&pen, 0, flame->is_zoomed ? ". Esc zooms out." : ". Enter zooms in.");
    }
    pen_fill(&pen, 0);
}

static void draw(struct page *page, struct rect rect)
{
    const struct flame *const flame = page->state;
    const struct flame_bar *const selected = list_selected(&page->list);
    struct list_cursor *const cursor = &page->list.cursor;

    draw_heading(flame, selected, rect);
    if (!selected)
        return;
    /* The bars need a line for the heading, and a blank one after them. */
    rect.height = preview_draw_beneath(page, rect, flame->lines + 2,
                                       (struct preview_focus){.row = selected->row});
    rect = rect_below(rect, 1);
    cursor->top = MIN(cursor->top, (size_t)MAX(flame->lines - rect.height, 0));
    cursor->top =
        (size_t)CLAMP((int)cursor->top, MAX(selected->line - rect.height + 1, 0), selected->line);
    VEC_EACH (bar, &flame->bars) {
        struct pen pen = pen_at(rect, bar->line - (int)cursor->top);
        pen.x += bar->x;
        put_bar(&pen, page, bar, bar == selected);
    }
}

/* Selects the bar of a line that is nearest to `x`. `side` is -1 to look left, 1 right, 0 both. */
static void select_near(struct page *page, int line, int x, int side)
{
    int nearest = INT16_MAX;
    VEC_EACH (item, &page->list.items) {
        const struct flame_bar *const bar = item->data;
        const int distance = x < bar->x ? bar->x - x : MIN(bar->x + bar->width - 1 - x, 0);
        if (bar->line == line && abs(distance) < nearest && (!side || distance * side > 0)) {
            nearest = abs(distance);
            list_select(&page->list, (size_t)(item - page->list.items.items));
        }
    }
}

static void zoom(struct page *page, struct flame_zoom zoom)
{
    list_follow_selection(&page->list);
    ((struct flame *)page->state)->zoom = zoom;
    view_pin_path(page->view, zoom.path);
}

static struct flame_zoom parent_zoom(const struct flame_bar *top)
{
    return top->call ? (struct flame_zoom){top->row->path, top->call->parent->id}
                     : (struct flame_zoom){top->row->path->key.parent, 0};
}

/* From a bar with no children, Down goes to the bar of the time outside any task. */
static void select_heaviest_child(struct page *page, const struct flame_bar *parent)
{
    const struct flame *const flame = page->state;
    const struct flame_bar *best = NULL, *const last = vec_last(&flame->bars);
    for (const struct flame_bar *bar = parent + 1; bar <= last && bar->line > parent->line; bar++)
        if (bar->line == parent->line + 1 && (!best || bar->width > best->width))
            best = bar;
    if (!best && flame->has_outside_line && row_is_outside(last->row))
        best = last;
    if (best)
        list_select(&page->list, (size_t)(best - flame->bars.items));
}

static bool handle(struct page *page, int request)
{
    const struct flame_bar *const bar = list_selected(&page->list);
    struct flame *const flame = page->state;
    if (!bar)
        return false;

    switch (request) {
    case REQUEST_TOGGLE_LINKS:
        flame->shows_links = !flame->shows_links;
        view_message(page->view,
                     flame->shows_links
                         ? "Tasks with a parent id are beneath that parent, and widen it."
                         : "Tasks are as they nest on their threads.");
        zoom(page, (struct flame_zoom){0});
        return true;
    case REQUEST_TOGGLE_FUNCTIONS:
        flame->hides_functions = !flame->hides_functions && calls_are_sampled(page->view->session);
        if (!calls_are_sampled(page->view->session))
            view_message(page->view, page->view->feed->seek
                                         ? "The recording has no stacks up to here."
                                     : page->view->feed->is_sampling
                                         ? "Functions will show with the next update."
                                         : "There are no functions with --no-stacks.");
        zoom(page, flame->zoom);
        return true;
    case REQUEST_UP:
        select_near(page, row_is_outside(bar->row) && flame->has_outside_line ? 0 : bar->line - 1,
                    bar->x + bar->width / 2, 0);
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
        zoom(page, (struct flame_zoom){bar->row->path, bar->call ? bar->call->id : 0});
        return true;
    case REQUEST_BACK:
    case REQUEST_ZOOM_OUT:
    case REQUEST_SHOW_ALL:
        if (!flame->is_zoomed)
            return false;
        zoom(page,
             request == REQUEST_ZOOM_OUT ? parent_zoom(flame->bars.items) : (struct flame_zoom){0});
        return true;
    default:
        return (request == REQUEST_FIRST || request == REQUEST_LAST) &&
               list_handle(&page->list, request);
    }
}

static void click(struct page *page, int line, int x)
{
    const size_t before = page->list.selected;
    select_near(page, line - 1 + (int)page->list.cursor.top, x, 0);
    const struct flame_bar *const bar = list_selected(&page->list);
    if (bar && before == page->list.selected && bar->line == line - 1 + (int)page->list.cursor.top)
        handle(page, REQUEST_ENTER);
}

static void detail(const struct page *page, struct rect rect, const void *selected)
{
    const struct flame_bar *const bar = selected;
    if (bar->call)
        call_chain_draw_stack(rect, bar->call, CALLS_TOP_DOWN);
    else
        detail_of_row(page, rect, bar->row);
}

static struct subject subject(const struct page *page, const void *selected)
{
    return tasks_subject(page, ((const struct flame_bar *)selected)->row);
}

const struct screen_type flame_screen = {
    .name = "Flame",
    .hotkey = '6',
    .is_graphical = true,
    .state_size = sizeof(struct flame),
    .build = build,
    .release = release,
    .handle = handle,
    .subject = subject,
    .draw = draw,
    .click = click,
    .detail = detail,
    .keys = {{REQUEST_ZOOM_IN, "Enter + -", "Zoom in to the selection, and out by a level",
              .characters = "+="},
             {REQUEST_ZOOM_OUT, .characters = "-"},
             {REQUEST_SHOW_ALL, "Esc *", "Zoom all the way out", .characters = "*"},
             {REQUEST_TOGGLE_FUNCTIONS, "f", "Hide the sampled functions, or show them",
              .characters = "f"},
             {REQUEST_TOGGLE_LINKS, "c", "Show a request's linked children beneath it, or not",
              .characters = "c"},
             TASKS_SLOWEST_KEY},
    .buttons = {"F1 Help", "y Why", "f Functions", "c Linked", "S Slow", "F3 Search",
                "Space Freeze", "F4 Filter", "L Locks", "w Window", "s On timeline", "e Export",
                "d Detail"},
};
