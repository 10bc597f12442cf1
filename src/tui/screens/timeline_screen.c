/*
 * The Timeline screen shows spans over time, with a lane for each thread. This file handles
 * zooming, panning and the cursor, and shared/lanes.c draws. The right edge follows the present
 * until the user moves it, which freezes the timeline.
 */
#include "model/findings/site.h"
#include "model/query/locks.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/lanes.h"
#include "tui/screens/shared/timeline_scale.h"
#include "tui/view/label.h"
#include "tui/view/time_control.h"
#include "util/text.h"

enum {
    REQUEST_PAN_BACK = REQUEST_PRIVATE,
    REQUEST_PAN_FORWARD,
    REQUEST_NEXT_SPAN,
    REQUEST_PREVIOUS_SPAN
};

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
    /* The cursor takes the place of a selection, so the list has the lanes as its one item. */
    list_add(&page->list, lanes, 0, 0);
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

static bool span_contains(const struct span *span, const char *text)
{
    return text_contains(span->path->title, text) ||
           (span->metadata && text_contains(metadata_text(span->metadata), text));
}

/* Whether n and N go to a span: a match of the search, or with none a span of the cursor's row. */
static bool is_jump_target(const struct page *page, const struct process *process,
                           const struct thread *thread, const struct span *span)
{
    const struct lanes *const lanes = lanes_of(page);
    const struct scope *const scope = &lanes->layout.scope;
    const struct lane *const lane = timeline_lane_at(&lanes->layout, lanes->cursor_row);
    if (!scope_has_thread(scope, &thread->state) ||
        (!scope_has_path(scope, span->path) &&
         !scope_has_metadata(scope, span->path, metadata_text(span->metadata))))
        return false;
    if (page->view->search[0] || !lane)
        return span_contains(span, page->view->search);
    const bool is_in_row =
        lane->thread == thread && (int)span->path->depth == lanes->cursor_row - lane->first_row;
    return lane->process == process && lane->kind == span->path->key.kind &&
           lane->clock == span->path->key.clock && (!lane->thread || is_in_row);
}

/* The nearest such span after the cursor, or before it if `direction` is negative; or null. */
static const struct span *next_jump_target(const struct page *page, int direction)
{
    const struct lanes *const lanes = lanes_of(page);
    const struct mark *const under_cursor = lanes_cursor_pixel(lanes).mark;
    const int64_t from_ns = under_cursor
                                ? under_cursor->span->begin_ns
                                : lanes->layout.begin_ns + lanes->cursor_x * lanes->layout.cell_ns;
    const struct span *best = NULL;
    VEC_EACH (process, &page->view->session->processes) {
        if (!view_snapshot(page->view, *process))
            continue;
        MAP_EACH (const struct thread, thread, &(*process)->threads)
            for (int tier = 0; tier < TIERS; tier++)
                VEC_EACH (span, &thread->tracks[tier].spans)
                    if ((span->begin_ns - from_ns) * direction > 0 &&
                        (!best || (span->begin_ns - best->begin_ns) * direction < 0) &&
                        is_jump_target(page, *process, thread, span))
                        best = span;
    }
    return best;
}

static bool go_to_span(struct page *page, int direction)
{
    struct timeline_page *const state = page->state;
    const struct span *const span = next_jump_target(page, direction);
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

    const struct mark *const under_cursor = lanes_cursor_pixel(lanes_of(page)).mark;
    return (under_cursor && span_contains(under_cursor->span, text)) || go_to_span(page, -1) ||
           go_to_span(page, 1);
}

static bool handle(struct page *page, int request)
{
    struct lanes *const lanes = lanes_of(page);
    const struct lane *const lane = timeline_lane_at(&lanes->layout, lanes->cursor_row);
    const struct timeline *const layout = &lanes->layout;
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
    case REQUEST_ZOOM_IN:
        zoom(page, layout->cell_ns * 2 / 5);
        return true;
    case REQUEST_ZOOM_OUT:
        zoom(page, layout->cell_ns + 1);
        return true;
    case REQUEST_SHOW_ALL:
        page->view->timeline_end_ns = 0;
        zoom(page, scale_of_life(page->view, layout->width));
        return true;
    case REQUEST_PAN_BACK:
    case REQUEST_PAN_FORWARD:
        pan(page, (request == REQUEST_PAN_BACK ? -1 : 1) * MAX(layout->width / 2, 1));
        return true;
    case REQUEST_FIRST:
        freeze_at(page, page->view->summary.life.from_ns + layout->width * layout->cell_ns);
        return true;
    case REQUEST_LAST:
        page->view->timeline_end_ns = 0;
        return true;
    default:
        return false;
    }
}

static void click(struct page *page, int line, int x)
{
    struct lanes *const lanes = lanes_of(page);
    const int gutter = lanes_gutter_width(page->view, page->body.width);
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
    const struct period shown =
        session_enclosing_moments(page->view->session, lanes_export_period(lanes));
    /* A timeline that is not frozen may begin before the window, so the period covers both. */
    return lanes->is_frozen ? shown
                            : (struct period){MIN(shown.from_ns, window.from_ns), window.to_ns};
}

/* The subject is the span. For a lock it is the task's row, and on a lane of states the thread. */
static struct subject subject(const struct page *page, const void *selected)
{
    const struct lanes *const lanes = selected;
    const struct lane *const lane = timeline_lane_at(&lanes->layout, lanes->cursor_row);
    const struct mark *const mark = lanes_cursor_pixel(lanes).mark;
    if (lane && lane->is_of_states && !lane->thread->is_unlisted)
        return (struct subject){.shape = SHAPE_TREE,
                                .is_current_stack = true,
                                .thread = lane->thread->state.id,
                                .process = lane->process->identity.id};
    if (!lane || !mark || !mark->span->path->task)
        return (struct subject){0};
    if (path_is_facet(mark->span->path))
        return (struct subject){view_row_path(page->view, mark->span->path->task),
                                .shape = SHAPE_TREE};
    struct span span = *mark->span;
    span.origin = mark->thread->state.id;
    return view_subject_of_span(page->view, lane->process, span);
}

static void draw(struct page *page, struct rect rect)
{
    lanes_find_relatives(lanes_of(page));
    lanes_draw(lanes_of(page), page->view, rect);
}

static const char *describe_span(const struct lanes *lanes, const struct lane *lane,
                                 const struct mark *mark, const char *began_on,
                                 const char *ended_on)
{
    const struct span *const span = mark->span;
    const struct short_text when = lanes_format_offset(lanes, span->begin_ns);
    const struct short_text length = format_duration((uint64_t)(span->end_ns - span->begin_ns));

    if (path_kind(span->path)->is_instant ||
        (path_kind(span->path)->may_be_instant && span->begin_ns == span->end_ns))
        return scratch_printf("at %s on %s", when.text, began_on);
    if (mark->is_open)
        return scratch_printf("began %s on %s, still open after %s, since %s", when.text, began_on,
                              length.text, format_time_of_day(span->begin_ns).text);

    if (span->path->key.kind == KIND_LOCK_WAIT && lock_type_is_barrier(span->path->key.domain))
        return scratch_printf("%s waited %s at this barrier for the other threads", ended_on,
                              length.text);
    if (span->path->key.kind == KIND_LOCK_WAIT)
        return scratch_printf("%s waited %s for this lock, from %s. L shows who holds it.",
                              ended_on, length.text, label_of_time_ms(span->begin_ns).text);

    const bool moved = span->origin != mark->thread->state.id;
    const double share = slowest_share_faster(lane->process, span);
    return scratch_printf(
        "began %s on %s%s%s, lasted %s%s", when.text, began_on, moved ? ", ended on " : "",
        moved ? ended_on : "", length.text,
        share < 0 ? "" : format_short(", slower than %d%% of its kind", (int)(100 * share)).text);
}

/* Lists the spans that are linked to the span under the cursor. Returns the lines used. */
static int put_relatives(const struct lanes *lanes, const struct view *view, struct pen pen)
{
    int listed = 0;
    VEC_EACH (lane, &lanes->layout.lanes) {
        VEC_EACH (mark, &lane->marks) {
            if (!pen_remaining(&pen) || !lanes_is_relative(lanes, lane, mark))
                continue;
            pen_put(&pen, theme(ROLE_DIM), listed++ ? ", " : "linked by id: ");
            pen_put(&pen, theme(ROLE_RELATED), mark->span->path->title);
            pen_printf(&pen, theme(ROLE_DIM), lane->thread ? " on %s" : " (%s)",
                       lanes_title(view, lane));
        }
    }
    return listed > 0;
}

static void describe_state(struct rect rect, const char *title, const struct pixel *pixel)
{
    rect = detail_title(rect, title, "its sampled state");
    struct pen pen = pen_at(rect, 0);
    if (pixel->sample) {
        const struct path *const stack = pixel->sample->stack;
        const struct path *const function = stack_site(stack).function;
        const char *const object = scratch_own(wait_describe(stack_wait(stack)));
        pen_printf(&pen, 0, "%s%s in %s%s%s", sample_state_name(pixel->sample->state),
                   pixel->cover < 0.95
                       ? format_short(" for ~%.0f%% of this cell,", 100 * pixel->cover).text
                       : "",
                   (function ? function : stack)->title, object ? ", waiting on " : "",
                   object ? object : "");
    } else {
        pen_put(&pen, theme(ROLE_DIM), "No sample is held from this time.");
    }
    pen = pen_at(rect, 1);
    lanes_put_legend(&pen);
}

static void detail(const struct page *page, struct rect rect, const void *selected)
{
    const struct lanes *const lanes = selected;
    const struct view *const view = page->view;
    const struct lane *const lane = timeline_lane_at(&lanes->layout, lanes->cursor_row);
    const struct pixel pixel = lanes_cursor_pixel(lanes);
    if (!lane)
        return;

    if (lane->is_of_states) {
        describe_state(rect, lanes_title(view, lane), &pixel);
        return;
    }
    if (!pixel.mark) {
        const char *const text =
            pixel.gap
                ? scratch_printf(
                      "Not held: about %s spans ended in the %s around here, and only their "
                      "statistics were kept.",
                      format_count(pixel.gap->count).text,
                      format_duration((uint64_t)MAX(pixel.gap->end_ns - pixel.gap->begin_ns, 0))
                          .text)
                : "Nothing here. Arrows move the cursor; n and N go from span to span.";
        draw_wrapped(detail_title(rect, lanes_title(view, lane), ""), theme(ROLE_DIM), text, 0);
        return;
    }
    const struct span *const span = pixel.mark->span;
    const struct thread *const origin =
        MAP_FIND(struct thread, &lane->process->threads, span->origin);
    const char *const began_on =
        origin ? label_of_thread(lane->process, &origin->state) : "a thread that has exited";
    const char *const subtitle = detail_subtitle(span->path);
    const char *const description =
        describe_span(lanes, lane, pixel.mark, began_on,
                      label_of_thread(lane->process, &pixel.mark->thread->state));
    const char *const text =
        pixel.type == PIXEL_BAR || (pixel.count == 1 && !pixel.gap)
            ? description
            : scratch_printf("%s%s in this cell; the longest %s", pixel.gap ? glyphs->at_least : "",
                             format_count(pixel.count).text, description);
    rect = detail_title(rect, span->path->title, subtitle);
    int taken = draw_wrapped(rect, 0, text, 0);
    /* In a small pane, the metadata matters more than the linked spans. */
    if (rect.height - taken > (span->metadata != NULL))
        taken += put_relatives(lanes, view, pen_at(rect, taken));
    if (span->metadata)
        draw_hard_wrapped(rect_below(rect, taken), theme(ROLE_ACCENT) & ~A_BOLD,
                          metadata_text(span->metadata));
}

/* The pane is small, to leave room for lanes: two lines of description, and then metadata. */
static int detail_height(const struct page *page, int room)
{
    (void)page;
    return CLAMP(room / 7, 4, 6);
}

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
    .keys = {{REQUEST_LEFT, "Left Right", .help = "Move the cursor, and hold the timeline"},
             {REQUEST_ZOOM_IN, "+ -", "Zoom in and out", .characters = "+="},
             {REQUEST_ZOOM_OUT, .characters = "-"},
             {REQUEST_SHOW_ALL, "*", "Fit the whole life", .characters = "*"},
             {REQUEST_PAN_BACK, "< >", "Pan by half a screen", .characters = "<"},
             {REQUEST_PAN_FORWARD, .characters = ">"},
             {REQUEST_FIRST, "Home End", .help = "The start, and now"},
             {REQUEST_NEXT_SPAN, "n N", "Next and previous match, or span of the row",
              .characters = "n"},
             {REQUEST_PREVIOUS_SPAN, .characters = "N"},
             {REQUEST_ENTER, "Enter", .help = "Narrow every screen to the lane's thread"}},
    .buttons = {"F1 Help", "+ In", "- Out", "< Back", "> On", "n Next", "End Now", "Space Freeze",
                "y Why", "F3 Search", "F4 Filter", "S Slow", "L Locks", "e Export"},
};
