/*
 * The Timeline screen shows spans over time, with a lane for each thread. This file handles
 * zooming, panning and the cursor, and shared/lanes.c draws. The right edge follows the present
 * until the user moves it, which freezes the timeline.
 */
#include "tui/screens/screens.h"
#include "tui/screens/shared/timeline_scale.h"
#include "tui/screens/timeline/span_detail.h"
#include "tui/screens/timeline/span_search.h"
#include "tui/view/time_control.h"

enum { REQUEST_PAN_BACK = REQUEST_OWN, REQUEST_PAN_ON, REQUEST_NEXT_SPAN, REQUEST_PREVIOUS_SPAN };

/* Zooming out stops here, unless the whole life needs more. */
#define ZOOM_OUT_LIMIT_NS INT64_C(50000000000)

struct timeline_page {
    struct lanes lanes;
    int64_t cell_ns;    /* zero until it is first shown */
    struct span target; /* the span to put the cursor on at the next build */
};

static struct lanes *lanes_of(const struct page *page)
{
    return &((struct timeline_page *)page->state)->lanes;
}

static int width_of(const struct page *page)
{
    return lanes_width(page->view, page->body.width);
}

static void freeze_at(struct page *page, int64_t end_ns)
{
    page->view->timeline_end_ns = CLAMP(end_ns, 1, TIME_MAX);
    page->view->is_stale = true;
}

static void follow_window(struct page *page)
{
    page->view->timeline_end_ns = 0;
    page->view->is_stale = true;
}

/* The right edge stops at the present, unless the span lies beyond it on a user's clock. */
static void centre_on(struct page *page, const struct span *span)
{
    struct timeline_page *const state = page->state;
    state->target = *span;
    const int64_t middle_ns = span->begin_ns + (span->end_ns - span->begin_ns) / 2;
    const int64_t latest_ns = MAX(page->view->summary.life.to_ns, span->end_ns);
    freeze_at(page, MIN(middle_ns + width_of(page) / 2 * state->cell_ns, latest_ns));
}

static void build(struct page *page)
{
    struct timeline_page *const state = page->state;
    struct lanes *const lanes = &state->lanes;
    const struct view *const view = page->view;
    const struct span *const asked = &view->to_select.span;
    const struct scope scope = page_scope(page);
    const int width = width_of(page);
    if (!view->session->processes.count)
        return;

    if (asked->path) {
        state->cell_ns = scale_round((asked->end_ns - asked->begin_ns) / width * 5 / 4);
        centre_on(page, asked);
    } else if (!state->cell_ns) {
        state->cell_ns = scale_initial(view, &scope, width);
        lanes->cursor_x = width - 1;
    }
    lanes->is_frozen = view->timeline_end_ns != 0;
    const int64_t end_ns = lanes->is_frozen ? view->timeline_end_ns : view->summary.life.to_ns;
    timeline_build(&lanes->layout, &view->window, &scope, end_ns - width * state->cell_ns,
                   state->cell_ns, width);
    if (state->target.path)
        lanes_put_cursor_on(lanes, &state->target);
    state->target.path = NULL;
    lanes->cursor_x = CLAMP(lanes->cursor_x, 0, width - 1);
    lanes->cursor_row = CLAMP(lanes->cursor_row, 0, lanes->layout.rows - 1);
}

static void release(struct page *page)
{
    lanes_free(lanes_of(page));
}

/* While the timeline follows the present, its right edge stays put. Otherwise the cursor does. */
static void zoom(struct page *page, int64_t min_cell_ns)
{
    struct timeline_page *const state = page->state;
    const int64_t widest_ns = MAX(ZOOM_OUT_LIMIT_NS, scale_of_life(page->view, width_of(page)));
    const int64_t cell_ns = scale_round(MIN(min_cell_ns, widest_ns));
    const int64_t end_ns = page->view->timeline_end_ns;
    const int64_t half_cells_to_end = 2 * (state->lanes.layout.width - state->lanes.cursor_x) - 1;
    if (end_ns)
        freeze_at(page, end_ns + half_cells_to_end * (cell_ns - state->cell_ns) / 2);
    state->cell_ns = cell_ns;
    page->view->is_stale = true;
}

/* Panning stops at the ends of the processes' life, unless the view is already beyond them, which a
 * span on a user-defined clock can cause. */
static void pan(struct page *page, int cells)
{
    const struct period life = page->view->summary.life;
    const int64_t cell_ns = lanes_of(page)->layout.cell_ns, shown_ns = lanes_end_ns(lanes_of(page));
    const int64_t end_ns = shown_ns + cells * cell_ns;
    freeze_at(page, cells < 0 ? MAX(end_ns, MIN(life.from_ns + cell_ns, shown_ns))
                              : MIN(end_ns, MAX(life.to_ns, shown_ns)));
}

static void move_cursor(struct page *page, int cells)
{
    struct lanes *const lanes = lanes_of(page);
    const int x = lanes->cursor_x + cells;
    if (x < 0 || x >= lanes->layout.width) {
        pan(page, cells * MAX(lanes->layout.width / 8, 1));
        return;
    }
    lanes->cursor_x = x;
    if (!lanes->is_frozen)
        freeze_at(page, lanes_end_ns(lanes));
}

static void move_row(struct lanes *lanes, int rows)
{
    lanes->cursor_row = CLAMP(lanes->cursor_row + rows, 0, lanes->layout.rows - 1);
}

static bool go_to_span(struct page *page, int direction)
{
    struct timeline_page *const state = page->state;
    const struct span *const span = span_search(&state->lanes, page->view, direction);
    if (!span)
        return false;

    /* The cursor could not tell a span that is shorter than a cell from its neighbours. */
    if (span->end_ns - span->begin_ns < state->cell_ns)
        state->cell_ns = scale_round((span->end_ns - span->begin_ns) / 4);
    centre_on(page, span);
    return true;
}

static bool search(struct page *page, int step)
{
    const char *const text = page->view->search;
    if (!text[0] || !lanes_of(page)->layout.width)
        return false;
    if (step)
        return go_to_span(page, step);

    const struct mark *const under = lanes_cursor_pixel(lanes_of(page)).mark;
    return (under && span_search_matches(under->span, text)) || go_to_span(page, -1) ||
           go_to_span(page, 1);
}

static bool handle_zoom_and_pan(struct page *page, int request)
{
    const struct timeline *const layout = &lanes_of(page)->layout;
    const struct period life = page->view->summary.life;

    switch (request) {
    case REQUEST_ZOOM_IN:
        zoom(page, layout->cell_ns * 2 / 5);
        return true;
    case REQUEST_ZOOM_OUT:
        zoom(page, layout->cell_ns + 1);
        return true;
    case REQUEST_SHOW_ALL:
        follow_window(page);
        zoom(page, scale_of_life(page->view, layout->width));
        return true;
    case REQUEST_PAN_BACK:
    case REQUEST_PAN_ON:
        pan(page, (request == REQUEST_PAN_BACK ? -1 : 1) * MAX(layout->width / 2, 1));
        return true;
    case REQUEST_FIRST:
        freeze_at(page, life.from_ns + layout->width * layout->cell_ns);
        return true;
    case REQUEST_LAST:
        follow_window(page);
        return true;
    default:
        return false;
    }
}

static bool handle(struct page *page, int request)
{
    struct lanes *const lanes = lanes_of(page);
    const struct lane *const lane = timeline_lane_at(&lanes->layout, lanes->cursor_row);
    const int screenful = MAX(page->body.height - 2, 1);
    if (!lanes->layout.width)
        return false;

    switch (request) {
    case REQUEST_UP:
    case REQUEST_DOWN:
        move_row(lanes, request == REQUEST_UP ? -1 : 1);
        return true;
    case REQUEST_PAGE_UP:
    case REQUEST_PAGE_DOWN:
        move_row(lanes, request == REQUEST_PAGE_UP ? -screenful : screenful);
        return true;
    case REQUEST_LEFT:
    case REQUEST_RIGHT:
        move_cursor(page, request == REQUEST_LEFT ? -1 : 1);
        return true;
    case REQUEST_ENTER:
        if (lane && lane->thread && !lane->thread->is_unlisted)
            view_narrow_to_thread(page->view, lane->process, lane->thread->state.id,
                                  SCREEN_TIMELINE);
        return true;
    case REQUEST_NEXT_SPAN:
    case REQUEST_PREVIOUS_SPAN:
        if (!go_to_span(page, request == REQUEST_NEXT_SPAN ? 1 : -1))
            view_message(page->view, "No such span is held in that direction.");
        return true;
    default:
        return handle_zoom_and_pan(page, request);
    }
}

static void click(struct page *page, int line, int x)
{
    struct lanes *const lanes = lanes_of(page);
    const int gutter = lanes_gutter(page->view, page->body.width);
    if (line >= LANES_RULER_LINES)
        move_row(lanes, lanes_row_at(lanes, page->body.height, line - LANES_RULER_LINES) -
                            lanes->cursor_row);
    if (x >= gutter && lanes->layout.width)
        move_cursor(page, MIN(x - gutter, lanes->layout.width - 1) - lanes->cursor_x);
}

static struct period shown_period(const struct page *page)
{
    const struct lanes *const lanes = lanes_of(page);
    const struct period window = page->view->window.period;
    if (!lanes->layout.width)
        return window;
    const struct period shown = time_enclosing_moments(page->view, lanes_times(lanes));
    /* A timeline that follows the window may reach back further than it. */
    return lanes->is_frozen ? shown
                            : (struct period){MIN(shown.from_ns, window.from_ns), window.to_ns};
}

static bool subject(const struct page *page, struct subject *subject)
{
    const struct mark *const mark = lanes_cursor_pixel(lanes_of(page)).mark;
    const struct path *const task = mark ? mark->span->path->task : NULL;
    if (task)
        *subject = (struct subject){
            page->view->location.scope.one_thread ? task->own : task->merged, .shape = SHAPE_TREE};
    return task != NULL;
}

static void draw(struct page *page, struct rect rect)
{
    lanes_find_relatives(lanes_of(page));
    lanes_draw(lanes_of(page), page->view, rect);
}

static void detail(struct page *page, struct rect rect)
{
    span_detail_draw(lanes_of(page), page->view, rect);
}

/* The pane is small, to leave room for lanes: two lines of description, and then metadata. */
static int detail_height(const struct page *page, int room)
{
    (void)page;
    return CLAMP(room / 7, 4, 6);
}

/* clang-format off */
static const struct key_binding keys[] = {
    {REQUEST_LEFT, "Left Right", "Move the cursor, and hold the timeline", "", 0},
    {REQUEST_ZOOM_IN, "+ -", "Zoom in and out", "+=", 0},
    {REQUEST_ZOOM_OUT, NULL, NULL, "-", 0},
    {REQUEST_SHOW_ALL, "*", "Fit the whole life", "*", 0},
    {REQUEST_PAN_BACK, "< >", "Pan by half a screen", "<", 0},
    {REQUEST_PAN_ON, NULL, NULL, ">", 0},
    {REQUEST_FIRST, "Home End", "The start, and now", "", 0},
    {REQUEST_NEXT_SPAN, "n N", "Next and previous match, or span of the row", "n", 0},
    {REQUEST_PREVIOUS_SPAN, NULL, NULL, "N", 0},
    {REQUEST_ENTER, "Enter", "Narrow every screen to the lane's thread", "", 0},
    {0}};
static const struct key_button buttons[] = {
    {"F1", "Help", SPECIAL(KEY_F(1))}, {"+", "In", '+'}, {"-", "Out", '-'}, {"<", "Back", '<'},
    {">", "On", '>'}, {"n", "Next", 'n'}, {"End", "Now", SPECIAL(KEY_END)},
    {"Space", "Freeze", ' '}, {"y", "Why", 'y'}, {"F3", "Search", '/'}, {"F4", "Filter", '\\'},
    {"S", "Slow", 'S'}, {"L", "Locks", 'L'}, {"e", "Export", 'e'}, {0}};
/* clang-format on */

const struct screen_type timeline_screen = {
    .name = "Timeline",
    .hotkey = '5',
    .is_graphical = true,
    .state_size = sizeof(struct timeline_page),
    .build = build,
    .release = release,
    .handle = handle,
    .search = search,
    .subject = subject,
    .draw = draw,
    .click = click,
    .detail = detail,
    .detail_height = detail_height,
    .period = shown_period,
    .buttons = buttons,
    .keys = keys,
};
