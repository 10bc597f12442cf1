/* The Flame screen shows the tree as an icicle graph, where a bar is as wide as its time. */
#include <math.h>

#include "model/query/activity.h"
#include "tui/screens/flame/flame_bars.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/call_chain.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/preview.h"
#include "tui/screens/shared/task_list.h"
#include "tui/view/label.h"
#include "tui/view/state_bar.h"

enum { REQUEST_LINKS = REQUEST_AFTER_TASKS, REQUEST_FUNCTIONS };

struct flame_page {
    struct preview preview; /* must be first, for the preview functions */
    struct flame flame;
    struct flame_zoom zoom;
    bool shows_links, hides_functions;
};

static struct flame_page *state_of(const struct page *page)
{
    return page->state;
}

FIELD_GETTER(get_name, struct flame_bar, bar,
             value_text(bar->call ? bar->call->name : bar->row->path->title, 0))

static size_t widest_task(const struct flame *flame)
{
    const struct flame_bar *const bars = flame->bars.items;
    size_t best = 0;
    for (size_t i = 1; i < flame->bars.count; i++)
        if (bars[i].width > bars[best].width && !row_is_outside(bars[i].row))
            best = i;
    return best;
}

static void build(struct page *page)
{
    struct flame_page *const state = page->state;
    struct flame *const flame = &state->flame;
    const struct scope scope = page_scope(page);

    /* The rows are sorted by name, so that bars keep their places. */
    table_build(&page->table, &page->view->window, &scope,
                &(struct table_options){state->shows_links ? SHAPE_TREE : SHAPE_NESTING,
                                        .search_spans = true, .sort = column_with_key("name")});
    if (!state->hides_functions)
        call_tree_build(&flame->calls, &page->view->window, &scope, &page->table, CALLS_TOP_DOWN);
    flame_lay_out(flame, &page->table, tasks_build_outside_row(page), state->zoom,
                  page->body.width - 2);

    vec_push(&page->list.fields, (struct field){.title = "", .is_text = true, .get = get_name});
    VEC_EACH (bar, &flame->bars)
        vec_push(
            &page->list.items,
            (struct list_item){{bar->row->path->id, bar->call ? bar->call->id : 0}, .data = bar});
    if (!page->list.cursor.has_key)
        page->list.cursor.index = widest_task(flame);
}

static void release(struct page *page)
{
    preview_release(page);
    flame_free(&state_of(page)->flame);
}

static void put_bar(struct pen *pen, const struct page *page, const struct flame_bar *bar,
                    bool is_selected)
{
    enum { MIN_TO_NAME = 3 };
    const attr_t selected = theme(ROLE_BOLD) | A_REVERSE | A_UNDERLINE;
    if (bar->call) {
        struct pen own = pen_take(pen, bar->width);
        own.highlight = is_selected ? selected : theme(states_fill_role(bar->split));
        pen_put(&own, 0, glyphs->tick);
        pen_shorten(&own, 0, pen_remaining(&own) >= MIN_TO_NAME ? bar->call->name : "", 0);
        pen_fill(&own, 0);
    } else if (row_is_outside(bar->row) && !state_of(page)->flame.is_zoomed) {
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
        pen_printf(&pen, 0, " The full width is %s",
                   format_duration((uint64_t)fmin(flame->full_ns, (double)TIME_MAX)).text);
        if (flame->is_zoomed || !row_is_outside(selected->row))
            pen_printf(&pen, 0, "; the selection is %s%.1f%% of it", selected->call ? "~" : "",
                       100 * selected->ns / flame->full_ns);
        pen_put(&pen, 0, flame->is_zoomed ? ". Esc zooms out." : ". Enter zooms in.");
    }
    pen_fill(&pen, 0);
}

/* The height of the bars, with the heading and a blank line after them. */
static int needed_lines(const struct page *page)
{
    return state_of(page)->flame.lines + 2;
}

static void draw(struct page *page, struct rect rect)
{
    const struct flame *const flame = &state_of(page)->flame;
    const struct flame_bar *const selected = list_selected(&page->list);
    struct list_cursor *const cursor = &page->list.cursor;

    draw_heading(flame, selected, rect);
    if (!selected)
        return;
    rect.height = preview_draw_beneath(page, rect, needed_lines(page),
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
    state_of(page)->zoom = zoom;
    view_pin_path(page->view, zoom.path);
    page->view->is_stale = true;
}

static struct flame_zoom zoom_above(const struct flame_bar *top)
{
    return top->call ? (struct flame_zoom){top->row->path, top->call->parent->id}
                     : (struct flame_zoom){top->row->path->key.parent, 0};
}

/* From a bar with no children, Down goes to the bar of the time outside any task. */
static void select_heaviest_child(struct page *page, const struct flame_bar *parent)
{
    const struct flame *const flame = &state_of(page)->flame;
    const struct flame_bar *best = NULL, *const last = vec_last(&flame->bars);
    for (const struct flame_bar *bar = parent + 1; bar <= last && bar->line > parent->line; bar++)
        if (bar->line == parent->line + 1 && (!best || bar->width > best->width))
            best = bar;
    if (!best && !flame->is_zoomed && row_is_outside(last->row))
        best = last;
    if (best)
        list_select(&page->list, (size_t)(best - flame->bars.items));
}

static bool handle(struct page *page, int request)
{
    const struct flame_bar *const bar = list_selected(&page->list);
    struct flame_page *const state = page->state;
    if (!bar)
        return false;

    switch (request) {
    case REQUEST_LINKS:
        state->shows_links = !state->shows_links;
        view_message(page->view,
                     state->shows_links
                         ? "Tasks with a parent id are beneath that parent, and widen it."
                         : "Tasks are as they nest on their threads.");
        zoom(page, (struct flame_zoom){0});
        return true;
    case REQUEST_FUNCTIONS:
        state->hides_functions = !state->hides_functions && calls_are_sampled(page->view->session);
        view_start_sampling(page->view);
        if (!calls_are_sampled(page->view->session))
            view_message(page->view,
                         page->view->feed->sample
                             ? "Sampling stacks. Functions will show with the next update."
                             : "The recording has no stacks up to here.");
        zoom(page, state->zoom);
        return true;
    case REQUEST_UP:
        select_near(page, row_is_outside(bar->row) && !state->flame.is_zoomed ? 0 : bar->line - 1,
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
        if (!state->flame.is_zoomed)
            return false;
        zoom(page, request == REQUEST_ZOOM_OUT ? zoom_above(state->flame.bars.items)
                                               : (struct flame_zoom){0});
        return true;
    case REQUEST_SHOW_SPAN:
        tasks_show_slowest(page, bar->row);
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

static void detail(struct page *page, struct rect rect)
{
    const struct flame_bar *const bar = list_selected(&page->list);
    if (bar && bar->call)
        call_chain_draw_stack(rect, bar->call, CALLS_TOP_DOWN);
    else if (bar)
        detail_of_row(page, rect, bar->row);
}

static bool subject(const struct page *page, struct subject *subject)
{
    const struct flame_bar *const bar = list_selected(&page->list);
    return tasks_subject_of(page, bar ? bar->row : NULL, subject);
}

/* clang-format off */
static const struct key_binding keys[] = {
    {REQUEST_ZOOM_IN, "Enter + -", "Zoom in to the selection, and out by a level", "+=", 0},
    {REQUEST_ZOOM_OUT, NULL, NULL, "-", 0},
    {REQUEST_SHOW_ALL, "Esc *", "Zoom all the way out", "*", 0},
    {REQUEST_FUNCTIONS, "f", "Sample stacks and show their functions, or hide them", "f", 0},
    {REQUEST_LINKS, "c", "Show a request's linked children beneath it, or not", "c", 0},
    TASKS_SLOWEST_KEY,
    {0}};
static const struct key_button buttons[] = {
    {"F1", "Help", SPECIAL(KEY_F(1))}, {"y", "Why", 'y'}, {"f", "Functions", 'f'},
    {"c", "Linked", 'c'}, {"S", "Slow", 'S'}, {"F3", "Search", '/'}, {"Space", "Freeze", ' '},
    {"F4", "Filter", '\\'}, {"L", "Locks", 'L'}, {"w", "Window", 'w'}, {"s", "On timeline", 's'},
    {"e", "Export", 'e'}, {"d", "Detail", 'd'}, {0}};
/* clang-format on */

const struct screen_type flame_screen = {
    .name = "Flame",
    .hotkey = '6',
    .is_graphical = true,
    .state_size = sizeof(struct flame_page),
    .build = build,
    .release = release,
    .handle = handle,
    .subject = subject,
    .draw = draw,
    .click = click,
    .detail = detail,
    .keys = keys,
    .buttons = buttons,
};
