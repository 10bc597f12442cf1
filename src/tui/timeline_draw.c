/* Draws the timeline: its ruler, its lanes, and what is under the cursor. */
#include "tui/view.h"

int timeline_gutter(const struct view *view)
{
    const int for_process = view->summary.processes > 1 ? 6 : 0;
    return MIN(CLAMP(view->body.width / 8, 15, 22) + for_process, view->body.width / 3);
}

void draw_named_bar(struct pen *pen, int width, const struct path *path, bool is_selected,
                    const char *start, const char *end)
{
    enum { LEAST_TO_NAME = 3, LEAST_TO_ELIDE = 12 };
    const attr_t shape = is_selected ? theme(ROLE_BOLD) : theme_name_shape(path->key.name);
    const attr_t fill =
        is_selected ? theme(ROLE_BOLD) | A_REVERSE | A_UNDERLINE : theme_name_fill(path->key.name);
    struct pen bar = pen_take(pen, width);

    if (width == 1) {
        pen_put(&bar, shape, end == glyphs->bar_open ? end : glyphs->bar_whole);
        return;
    }
    if (start)
        pen_put(&bar, shape, start);
    /* The next bar's start is enough to part them, so the end gives way to the name. */
    if (end == glyphs->bar_open)
        pen_put_right(&bar, fill, end);
    else if (end && drawn_width(path->title) < pen_room(&bar))
        pen_put_right(&bar, shape, end);

    /* In a few columns, an ellipsis costs more than it tells. */
    if (pen_room(&bar) >= LEAST_TO_ELIDE)
        pen_fit(&bar, fill, path->title, 0);
    else if (pen_room(&bar) >= MIN(drawn_width(path->title), LEAST_TO_NAME))
        pen_put(&bar, fill, path->title);
    pen_fill(&bar, fill);
}

/* The time of the right edge while following; then labels are how long ago. */
static int64_t reference_ns(const struct view *view)
{
    const struct timeline *const layout = &view->timeline.layout;
    return layout->begin_ns + layout->width * layout->cell_ns;
}

static struct word signed_duration(int64_t ns)
{
    return format_word("%s%s",
                       ns < 0   ? "-"
                       : ns > 0 ? "+"
                                : "",
                       format_duration((uint64_t)llabs(ns)).text);
}

static void draw_ruler(const struct view *view, struct rect rect)
{
    enum { CELLS_BETWEEN_TICKS = 20 };
    const struct timeline_state *const state = &view->timeline;
    const int width = state->layout.width, gutter = timeline_gutter(view);
    struct pen pen = pen_at(rect, 0);

    pen_print(&pen, theme(ROLE_HEADING), " %s/cell",
              format_duration((uint64_t)state->cell_ns).text);
    pen_fill(&pen, theme(ROLE_HEADING));
    pen = pen_at(rect, 0);
    const struct word edge =
        state->end_ns ? format_word("held at %s.%03d ", format_time_of_day(state->end_ns).text,
                                    (int)(state->end_ns / NS_PER_MS % 1000))
                      : format_word("%s ", view->had_ended ? "end"
                                           : view->held_ns ? "then"
                                                           : "now");
    pen_put_right(&pen, theme(state->end_ns ? ROLE_ALERT : ROLE_HEADING), edge.text);
    for (int x = width % CELLS_BETWEEN_TICKS; x < width; x += CELLS_BETWEEN_TICKS) {
        const struct word label =
            format_word("%s%s", glyphs->tick, signed_duration((x - width) * state->cell_ns).text);
        pen.x = gutter + x;
        if (drawn_width(label.text) < pen_room(&pen))
            pen_put(&pen, theme(ROLE_HEADING), label.text);
    }
}

static char *lane_title(const struct view *view, const struct lane *lane)
{
    static const char *const titles[KINDS] = {"",        "overlapped", "frames",
                                              "regions", "events",     "markers"};
    char *const tag = view->summary.processes > 1 ? view_process_tag(lane->process, false) : NULL;
    char *const title = xprintf("%s%s%s%s", tag ? tag : "", tag ? " " : "",
                                lane->thread ? lane->thread->state.name : titles[lane->kind],
                                lane->clock ? format_word(" (clock %u)", lane->clock).text : "");
    free(tag);
    return title;
}

static void put_pixel(struct pen *pen, const struct pixel *pixel)
{
    const attr_t color =
        pixel->mark ? theme_name_shape(pixel->mark->span->path->key.name) : theme(ROLE_DIM);
    const char *const shapes[] = {[PIXEL_IDLE] = " ",
                                  [PIXEL_MISSING] = glyphs->missing,
                                  [PIXEL_FLOOD] = glyphs->shades[1],
                                  [PIXEL_DENSE] =
                                      glyphs->shades[(pixel->cover > 0.33) + (pixel->cover > 0.66)],
                                  [PIXEL_INSTANT] = glyphs->instant};
    pen_put(pen, color, shapes[pixel->type]);
}

static void draw_row(const struct view *view, struct pen pen, const struct pixel *pixels,
                     bool has_cursor)
{
    const struct timeline_state *const state = &view->timeline;
    const int width = state->layout.width;

    for (int x = 0, length; x < width; x += length) {
        const struct mark *const mark = pixels[x].mark;
        for (length = 1;
             pixels[x].type == PIXEL_BAR && x + length < width && pixels[x + length].mark == mark;)
            length++;
        const bool is_under = has_cursor && state->cursor_x >= x && state->cursor_x < x + length;
        if (pixels[x].type != PIXEL_BAR) {
            pen.cover = is_under ? theme(ROLE_BOLD) | A_REVERSE : 0;
            put_pixel(&pen, &pixels[x]);
            pen.cover = 0;
            continue;
        }
        const bool goes_on = mark->span->end_ns > reference_ns(view) + state->cell_ns;
        draw_named_bar(&pen, length, mark->span->path, is_under,
                       mark->span->begin_ns < state->layout.begin_ns ? NULL : glyphs->bar_start,
                       goes_on         ? NULL
                       : mark->is_open ? glyphs->bar_open
                                       : glyphs->bar_end);
    }
}

/* Whether there is room for a blank line after each lane. */
static bool is_spaced(const struct view *view)
{
    /* Packed lanes grow and shrink all the time, and should not make the others jump. */
    enum { USUAL_PACKED_ROWS = 6 };
    int lines = TIMELINE_RULER_LINES - 1;
    VEC_EACH (lane, &view->timeline.layout.lanes)
        lines += 1 + MAX(lane->rows, kind_table[lane->kind].overlaps ? USUAL_PACKED_ROWS : 0);
    return lines <= view->body.height;
}

int timeline_row_at(const struct view *view, int line)
{
    if (!is_spaced(view))
        return view->timeline.top + line;
    VEC_EACH (lane, &view->timeline.layout.lanes)
        if (line-- <= lane->first_row + lane->rows)
            return MIN(line + 1, lane->first_row + lane->rows - 1);
    return view->timeline.layout.rows - 1;
}

/* In the last column, which lanes leave free. */
static void mark_hidden_rows(const struct timeline_state *state, struct rect rect, int lines)
{
    struct pen first = pen_at(rect, TIMELINE_RULER_LINES), last = pen_at(rect, rect.height - 1);
    if (state->top > 0)
        pen_put_right(&first, theme(ROLE_ACCENT), glyphs->ascending);
    if (state->top + lines < state->layout.rows)
        pen_put_right(&last, theme(ROLE_ACCENT), glyphs->descending);
}

void timeline_draw(struct view *view, struct rect rect)
{
    struct timeline_state *const state = &view->timeline;
    const struct timeline *const layout = &state->layout;
    const int lines = MAX(rect.height - TIMELINE_RULER_LINES, 1);
    const bool has_blanks = is_spaced(view);
    const struct lane *const current = timeline_lane_at(layout, state->cursor_row);
    struct pixel *const pixels = xzalloc((size_t)layout->width, sizeof *pixels);

    /* All of the cursor's lane, if it fits. */
    if (current)
        state->top =
            CLAMP(state->top, current->first_row + current->rows - lines, current->first_row);
    state->top = MAX(CLAMP(MIN(state->top, layout->rows - lines), state->cursor_row - lines + 1,
                           state->cursor_row),
                     0);
    draw_ruler(view, rect);
    struct pen pen = pen_at(rect, 0);
    pen.x += timeline_gutter(view) + state->cursor_x;
    if (state->end_ns)
        pen_put(&pen, theme(ROLE_HEADING), glyphs->cursor);

    for (int row = state->top; row < MIN(layout->rows, state->top + lines); row++) {
        const struct lane *const lane = timeline_lane_at(layout, row);
        const int blanks = has_blanks ? (int)(lane - layout->lanes.items) : 0;
        pen = pen_at(rect, TIMELINE_RULER_LINES + row - state->top + blanks);
        struct pen gutter = pen_take(&pen, timeline_gutter(view));
        pen_put(&gutter, theme(ROLE_ACCENT), row == state->cursor_row ? glyphs->pointer : " ");
        if (row == lane->first_row || row == state->top) {
            char *const title = lane_title(view, lane);
            pen_fit(&gutter,
                    theme(lane == current ? ROLE_ACCENT
                          : lane->thread  ? ROLE_PLAIN
                                          : ROLE_DIM),
                    title, 1);
            free(title);
        }
        timeline_paint(layout, row, pixels);
        draw_row(view, pen, pixels, row == state->cursor_row);
    }
    free(pixels);
    mark_hidden_rows(state, rect, lines);
    if (!layout->rows) {
        pen = pen_at(rect, 2);
        pen_put(&pen, theme(ROLE_DIM), "  No tasks here.");
    }
}

struct pixel timeline_cursor_pixel(const struct view *view)
{
    const struct timeline_state *const state = &view->timeline;
    struct pixel *const pixels = xzalloc((size_t)state->layout.width + 1, sizeof *pixels);
    timeline_paint(&state->layout, state->cursor_row, pixels);
    const struct pixel pixel = pixels[CLAMP(state->cursor_x, 0, state->layout.width)];
    free(pixels);
    return pixel;
}

static double share_faster(const struct process *process, const struct span *span)
{
    struct stats all = process_life_of(process, span->path);
    const double share = all.totals.count > 1
                             ? stats_share_below(&all, (uint64_t)(span->end_ns - span->begin_ns))
                             : -1;
    stats_free(&all);
    return share;
}

static char *describe_span(const struct view *view, const struct lane *lane,
                           const struct mark *mark)
{
    const struct span *const span = mark->span;
    const struct thread *const origin =
        MAP_FIND(struct thread, &lane->process->threads, span->origin);
    const char *const began_on = origin ? origin->state.name : "a thread that has exited";
    const struct word when = signed_duration(span->begin_ns - reference_ns(view));
    const struct word length = format_duration((uint64_t)(span->end_ns - span->begin_ns));

    if (path_kind(span->path)->is_instant ||
        (path_kind(span->path)->may_be_instant && span->begin_ns == span->end_ns))
        return xprintf("at %s on %s", when.text, began_on);
    if (mark->is_open)
        return xprintf("began %s on %s, still open after %s", when.text, began_on, length.text);

    const bool moved = span->origin != mark->thread->state.id;
    const double share = share_faster(lane->process, span);
    return xprintf(
        "began %s on %s%s%s, lasted %s%s", when.text, began_on, moved ? ", ended on " : "",
        moved ? mark->thread->state.name : "", length.text,
        share < 0 ? "" : format_word(", slower than %d%% of its kind", (int)(100 * share)).text);
}

void timeline_detail(struct view *view, struct rect rect)
{
    const struct timeline_state *const state = &view->timeline;
    const struct lane *const lane = timeline_lane_at(&state->layout, state->cursor_row);
    const struct pixel pixel = timeline_cursor_pixel(view);
    if (!lane)
        return;

    if (!pixel.mark) {
        char *const title = lane_title(view, lane);
        char *const text =
            pixel.gap
                ? xprintf("Not held: about %s spans ended in the %s around here, and only their "
                          "statistics were kept.",
                          format_count(pixel.gap->count).text,
                          format_duration((uint64_t)MAX(pixel.gap->end_ns - pixel.gap->begin_ns, 0))
                              .text)
                : xstrcopy("Nothing here. Arrows move the cursor; n and N go from span to span.");
        draw_wrapped(detail_title(rect, title, ""), theme(ROLE_DIM), text, 0);
        free(text);
        free(title);
        return;
    }
    const struct span *const span = pixel.mark->span;
    char *const subtitle = detail_subtitle(span->path);
    char *const description = describe_span(view, lane, pixel.mark);
    char *const text =
        pixel.type == PIXEL_BAR || (pixel.count == 1 && !pixel.gap)
            ? xstrcopy(description)
            : xprintf("%s%s in this cell; the longest %s", pixel.gap ? glyphs->at_least : "",
                      format_count(pixel.count).text, description);
    rect = detail_title(rect, span->path->title, subtitle);
    const int taken = draw_wrapped(rect, 0, text, 0);
    if (span->metadata)
        draw_filled((struct rect){rect.y + taken, rect.x, rect.height - taken, rect.width},
                    theme(ROLE_ACCENT) & ~A_BOLD, span->metadata);
    free(text);
    free(description);
    free(subtitle);
}
