#include "tui/screens/shared/lanes.h"

#include "tui/view/label.h"

int lanes_gutter_width(const struct view *view, int width)
{
    const int for_process = view->summary.processes > 1 ? 6 : 0;
    return MIN(CLAMP(width / 8, 15, 22) + for_process, width / 3);
}

int lanes_width(const struct view *view, int width)
{
    return MAX(width - lanes_gutter_width(view, width) - 1, 1);
}

int64_t lanes_end_ns(const struct lanes *lanes)
{
    return lanes->layout.begin_ns + lanes->layout.width * lanes->layout.cell_ns;
}

struct short_text lanes_format_offset(const struct lanes *lanes, int64_t time_ns)
{
    const int64_t offset_ns = time_ns - lanes_end_ns(lanes);
    const char *const sign = offset_ns < 0 ? "-" : offset_ns > 0 ? "+" : "";
    return format_short("%s%s", sign, format_duration((uint64_t)llabs(offset_ns)).text);
}

static void draw_ruler(const struct lanes *lanes, const struct view *view, struct rect rect)
{
    enum { CELLS_BETWEEN_TICKS = 20 };

    const int width = lanes->layout.width, gutter = lanes_gutter_width(view, rect.width);
    struct pen pen = pen_at(rect, 0);

    if (lanes->is_preview)
        pen_put(&pen, theme(ROLE_HEADING), " TIMELINE");
    else
        pen_printf(&pen, theme(ROLE_HEADING), " %s/cell",
                   format_duration((uint64_t)lanes->layout.cell_ns).text);
    pen_fill(&pen, theme(ROLE_HEADING));
    pen = pen_at(rect, 0);
    const struct short_text edge =
        lanes->is_frozen ? format_short("held at %s ", label_of_time_ms(lanes_end_ns(lanes)).text)
                         : format_short("%s ", view->has_ended   ? "end"
                                               : view->frozen_ns ? "then"
                                                                 : "now");

    /* The label moves to the left while the cursor is in its place. */
    const int label_width = display_width(edge.text), cursor_x = rect.x + gutter + lanes->cursor_x;
    if (lanes->is_frozen && !lanes->is_preview && cursor_x >= pen.right - label_width)
        pen.right = MIN(cursor_x, MAX(pen.right - label_width, gutter + label_width));
    pen_put_right(&pen, theme(lanes->is_frozen ? ROLE_ALERT : ROLE_HEADING), edge.text);
    for (int x = width % CELLS_BETWEEN_TICKS; x < width; x += CELLS_BETWEEN_TICKS) {
        const struct short_text label = format_short(
            "%s%s", glyphs->thin_bar,
            lanes_format_offset(lanes, lanes->layout.begin_ns + x * lanes->layout.cell_ns).text);
        pen.x = gutter + x;
        if (display_width(label.text) < pen_remaining(&pen))
            pen_put(&pen, theme(ROLE_HEADING), label.text);
    }
}

const char *lanes_title(const struct view *view, const struct lane *lane)
{
    const char *const process_label =
        view->summary.processes > 1 ? label_of_process(lane->process, false) : NULL;
    const char *const name = lane->thread ? label_of_thread(lane->process, &lane->thread->state)
                                          : kind_table[lane->kind].lane;
    return scratch_printf("%s%s%s%s", process_label ? process_label : "", process_label ? " " : "",
                          name, lane->clock ? format_short(" (clock %u)", lane->clock).text : "");
}

bool lanes_is_of_row(const struct lanes *lanes, const struct mark *mark)
{
    return lanes->row && mark &&
           table_row_path(lanes->table, mark->span->path) == lanes->row->path->task &&
           (!row_is_group(lanes->row) || row_has_instance(lanes->row, mark->span->metadata));
}

void lanes_free(struct lanes *lanes)
{
    timeline_free(&lanes->layout);
    relatives_free(&lanes->relatives);
    lanes->related_to = NULL;
}

void lanes_find_relatives(struct lanes *lanes)
{
    const struct mark *const mark = lanes_cursor_pixel(lanes).mark;
    relatives_free(&lanes->relatives);
    lanes->related_to = mark ? mark->span : NULL;
    if (mark)
        relatives_find(&lanes->relatives,
                       timeline_lane_at(&lanes->layout, lanes->cursor_row)->process, mark->span);
}

bool lanes_is_relative(const struct lanes *lanes, const struct lane *lane, const struct mark *mark)
{
    return mark && lanes->related_to && mark->span != lanes->related_to &&
           relatives_include(&lanes->relatives, lane->process, mark->span);
}

static enum bar_emphasis emphasis_of(const struct lanes *lanes, const struct lane *lane,
                                     const struct mark *mark, bool is_under_cursor)
{
    if (is_under_cursor || lanes_is_of_row(lanes, mark))
        return EMPHASIS_SELECTED;
    return lanes_is_relative(lanes, lane, mark) ? EMPHASIS_RELATED : EMPHASIS_NONE;
}

/* Each state has its own shape, for terminals without colour. A taller bar ran for longer. */
static void put_state(struct pen *pen, enum sample_state state, double cover)
{
    enum { FULL_LEVEL = 6 }; /* it leaves a gap to the lane above */
    pen_put(pen, theme(ROLE_RUNNING + (unsigned)state),
            state == SAMPLE_RUNNING ? glyphs->levels[2 + (int)(cover * (FULL_LEVEL - 2) + 0.5)]
            : state == SAMPLE_READY ? glyphs->shades[cover > 0.5]
                                    : glyphs->states[SAMPLE_BLOCKED]);
}

/* A thin line beneath a thread's tasks. At a scale far finer than the samples, it would mislead. */
static void draw_state_line(const struct lanes *lanes, const struct lane *lane, struct pen pen,
                            struct pixel *pixels)
{
    enum { MAX_CELLS_PER_SAMPLE = 6 };
    timeline_paint_states(&lanes->layout, lane, pixels);
    for (const struct pixel *pixel = pixels; pixel < pixels + lanes->layout.width; pixel++) {
        const enum sample_state state =
            pixel->sample && pixel->cover > 1.0 / 3 ? pixel->sample->state : SAMPLE_BLOCKED;
        const bool is_shown = pixel->sample && pixel->sample->period_ns <=
                                                   MAX_CELLS_PER_SAMPLE * lanes->layout.cell_ns;
        pen_put(&pen, theme(ROLE_RUNNING + (unsigned)state),
                is_shown ? glyphs->states[state] : " ");
    }
}

void lanes_put_legend(struct pen *pen)
{
    for (enum sample_state state = 0; state < SAMPLE_STATES; state++) {
        put_state(pen, state, 1);
        put_state(pen, state, 1);
        pen_printf(pen, theme(ROLE_DIM), " %s  ", sample_state_name(state));
    }
}

static void put_pixel(struct pen *pen, const struct pixel *pixel)
{
    if (pixel->type == PIXEL_STATE) {
        put_state(pen, pixel->sample->state, pixel->cover);
        return;
    }
    const attr_t color =
        pixel->mark ? theme_name_bar(pixel->mark->span->path->key.name) : theme(ROLE_DIM);
    const char *const shapes[] = {[PIXEL_IDLE] = " ",
                                  [PIXEL_MISSING] = glyphs->missing,
                                  [PIXEL_FLOOD] = glyphs->shades[1],
                                  [PIXEL_DENSE] =
                                      glyphs->shades[(pixel->cover > 0.33) + (pixel->cover > 0.66)],
                                  [PIXEL_INSTANT] = glyphs->instant};
    pen_put(pen, color, shapes[pixel->type]);
}

static void draw_row(const struct lanes *lanes, const struct lane *lane, struct pen pen,
                     const struct pixel *pixels, bool has_cursor)
{
    const int width = lanes->layout.width;

    for (int x = 0, length; x < width; x += length) {
        const struct mark *const mark = pixels[x].mark;
        for (length = 1;
             pixels[x].type == PIXEL_BAR && x + length < width && pixels[x + length].mark == mark;)
            length++;
        const bool is_under_cursor =
            has_cursor && lanes->cursor_x >= x && lanes->cursor_x < x + length;
        if (pixels[x].type == PIXEL_IDLE && !is_under_cursor) {
            pen_reserve(&pen, 1);
            continue;
        }
        const enum bar_emphasis emphasis = emphasis_of(lanes, lane, mark, is_under_cursor);
        if (pixels[x].type != PIXEL_BAR) {
            pen.highlight = is_under_cursor                ? theme(ROLE_BOLD) | A_REVERSE
                            : emphasis == EMPHASIS_RELATED ? theme(ROLE_RELATED)
                            : emphasis                     ? theme(ROLE_BOLD)
                                                           : 0;
            put_pixel(&pen, &pixels[x]);
            pen.highlight = 0;
            continue;
        }
        const bool ends_offscreen =
            mark->span->end_ns > lanes_end_ns(lanes) + lanes->layout.cell_ns;
        label_put_bar(&pen, length, mark->span->path, emphasis,
                      mark->span->begin_ns < lanes->layout.begin_ns ? NULL : glyphs->bar_start,
                      ends_offscreen  ? NULL
                      : mark->is_open ? glyphs->bar_open
                                      : glyphs->bar_end);
    }
}

int lanes_spaced_height(const struct lanes *lanes)
{
    /* Lanes of overlapped tasks keep changing height, so a minimum stops the layout from
     * jumping. */
    enum { MIN_OVERLAPPED_LANE_ROWS = 6 };
    int lines = LANES_RULER_LINES - 1;
    VEC_EACH (lane, &lanes->layout.lanes)
        lines +=
            1 + MAX(lane->rows, kind_table[lane->kind].overlaps ? MIN_OVERLAPPED_LANE_ROWS : 0);
    return lines;
}

static bool fits_with_blank_lines(const struct lanes *lanes, int height)
{
    return lanes_spaced_height(lanes) <= height;
}

int lanes_row_at(const struct lanes *lanes, int height, int line)
{
    if (!fits_with_blank_lines(lanes, height))
        return lanes->top + line;
    VEC_EACH (lane, &lanes->layout.lanes)
        if (line-- <= lane->first_row + lane->rows)
            return MIN(line + 1, lane->first_row + lane->rows - 1);
    return lanes->layout.rows - 1;
}

/* Arrows in the last column, which lanes leave free, show that more rows are scrolled away. */
static void mark_hidden_rows(const struct lanes *lanes, struct rect rect, int lines)
{
    struct pen first = pen_at(rect, LANES_RULER_LINES), last = pen_at(rect, rect.height - 1);
    if (lanes->top > 0)
        pen_put_right(&first, theme(ROLE_ACCENT), glyphs->ascending);
    if (lanes->top + lines < lanes->layout.rows)
        pen_put_right(&last, theme(ROLE_ACCENT), glyphs->descending);
}

void lanes_draw(struct lanes *lanes, const struct view *view, struct rect rect)
{
    const struct timeline *const layout = &lanes->layout;
    const int lines = MAX(rect.height - LANES_RULER_LINES, 1);
    const bool has_blanks = fits_with_blank_lines(lanes, rect.height);
    const struct lane *const current = timeline_lane_at(layout, lanes->cursor_row);
    struct pixel *const pixels = scratch_alloc((size_t)layout->width, sizeof *pixels);

    /* Scroll so that all of the cursor's lane shows if it fits, and its row in any case. */
    if (current)
        lanes->top =
            CLAMP(lanes->top, current->first_row + current->rows - lines, current->first_row);
    lanes->top = MAX(CLAMP(MIN(lanes->top, layout->rows - lines), lanes->cursor_row - lines + 1,
                           lanes->cursor_row),
                     0);
    draw_ruler(lanes, view, rect);
    struct pen pen = pen_at(rect, 0);
    pen.x += lanes_gutter_width(view, rect.width) + lanes->cursor_x;
    if (lanes->is_frozen && !lanes->is_preview)
        pen_put(&pen, theme(ROLE_HEADING), glyphs->cursor);

    for (int row = lanes->top; row < MIN(layout->rows, lanes->top + lines); row++) {
        const struct lane *const lane = timeline_lane_at(layout, row);
        const bool has_cursor = row == lanes->cursor_row && !lanes->is_preview;
        const int blanks = has_blanks ? (int)(lane - layout->lanes.items) : 0;
        pen = pen_at(rect, LANES_RULER_LINES + row - lanes->top + blanks);
        struct pen gutter = pen_reserve(&pen, lanes_gutter_width(view, rect.width));
        pen_put(&gutter, theme(ROLE_ACCENT), has_cursor ? glyphs->pointer : " ");
        const bool is_current = current && lane == current && !lanes->row;
        const enum color_role role = is_current     ? ROLE_ACCENT
                                     : lane->thread ? ROLE_PLAIN
                                                    : ROLE_DIM;
        if (row == lane->first_row || row == lanes->top)
            pen_shorten(&gutter, theme(role), lanes_title(view, lane), 1);
        timeline_paint(layout, row, pixels);
        draw_row(lanes, lane, pen, pixels, has_cursor);
        if (has_blanks && !lanes->is_preview && lane->thread && !lane->is_of_states &&
            !lane->clock && row == lane->first_row + lane->rows - 1 &&
            pen.y + 1 < rect.y + rect.height)
            draw_state_line(lanes, lane, (struct pen){pen.y + 1, pen.x, .right = pen.right},
                            pixels);
    }
    if (lanes->is_preview && layout->rows && vec_last(&layout->lanes)->is_of_states &&
        pen.y + 1 < rect.y + rect.height) {
        pen.y = MIN(pen.y + 2, rect.y + rect.height - 1);
        lanes_put_legend(&pen);
    }
    mark_hidden_rows(lanes, rect, lines);
    if (!layout->rows) {
        pen = pen_at(rect, 2);
        pen_put(&pen, theme(ROLE_DIM), "  No tasks here.");
    }
}

struct pixel lanes_cursor_pixel(const struct lanes *lanes)
{
    struct pixel *const pixels = scratch_alloc((size_t)lanes->layout.width + 1, sizeof *pixels);
    timeline_paint(&lanes->layout, lanes->cursor_row, pixels);
    return pixels[CLAMP(lanes->cursor_x, 0, lanes->layout.width)];
}

void lanes_put_cursor_on(struct lanes *lanes, const struct span *target)
{
    const struct timeline *const layout = &lanes->layout;
    VEC_EACH (lane, &layout->lanes) {
        VEC_EACH (mark, &lane->marks) {
            if (mark->span->path != target->path || mark->span->begin_ns != target->begin_ns)
                continue;
            const int64_t begin_ns = MAX(target->begin_ns, layout->begin_ns);
            const int64_t end_ns = MIN(target->end_ns, lanes_end_ns(lanes));
            lanes->cursor_row = lane->first_row + mark->row;
            lanes->cursor_x =
                (int)((begin_ns + (end_ns - begin_ns) / 2 - layout->begin_ns) / layout->cell_ns);
            return;
        }
    }
}

struct period lanes_export_period(const struct lanes *lanes)
{
    struct period times = {lanes->layout.begin_ns, lanes_end_ns(lanes)};
    VEC_EACH (lane, &lanes->layout.lanes)
        VEC_EACH (mark, &lane->marks)
            times.to_ns = MAX(times.to_ns, mark->is_open ? 0 : mark->span->end_ns);
    return times;
}
