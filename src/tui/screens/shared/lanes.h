/*
 * Draws a timeline that model/query/timeline.c has laid out. Beneath a ruler come the lanes:
 * horizontal tracks, one for each thread, with titles in a gutter on the left. A lane has a row for
 * each depth of nesting. A mark is a span as placed in a lane, and a pixel is what one terminal
 * cell shows. Both the Timeline screen and the preview beneath a list use this.
 */
#pragma once

#include "model/query/relatives.h"
#include "model/query/timeline.h"
#include "tui/view/view.h"

enum { LANES_RULER_LINES = 1 };

struct lanes {
    struct timeline layout;
    bool is_frozen;           /* the right edge stays at a fixed time */
    int cursor_x, cursor_row; /* in the layout's cells and rows */
    int top;                  /* the first row that is drawn */

    /* A preview has no cursor. It highlights the instances of `row`, or the title of `thread`. */
    bool is_preview;
    const struct thread *thread;
    const struct row *row;
    const struct table *table;

    const struct span *related_to; /* spans linked to it by ITT ids are highlighted; or null */
    struct relatives relatives;    /* those linked spans */
};

void lanes_free(struct lanes *lanes);
/* Finds the spans that are linked to the span under the cursor, to highlight them. */
void lanes_find_relatives(struct lanes *lanes);
bool lanes_is_relative(const struct lanes *lanes, const struct lane *lane, const struct mark *mark);

/* How many of `width` columns the titles take, and how many are left for time. */
int lanes_gutter_width(const struct view *view, int width);
int lanes_width(const struct view *view, int width);
/* The time at the right edge. */
int64_t lanes_end_ns(const struct lanes *lanes);
/* How long before or after the right edge a time is: "-2.50ms". */
struct short_text lanes_format_offset(const struct lanes *lanes, int64_t time_ns);
const char *lanes_title(const struct view *view, const struct lane *lane);

/* Whether a mark is an instance of `lanes->row`. */
bool lanes_is_of_row(const struct lanes *lanes, const struct mark *mark);

/* Says how the states of a thread are drawn. */
void lanes_put_legend(struct pen *pen);

/* The height that the lanes need with a blank line after each. */
int lanes_spaced_height(const struct lanes *lanes);
void lanes_draw(struct lanes *lanes, const struct view *view, struct rect rect);
/* The row that is drawn on a line beneath the ruler, or the nearest above. */
int lanes_row_at(const struct lanes *lanes, int height, int line);
struct pixel lanes_cursor_pixel(const struct lanes *lanes);
void lanes_put_cursor_on(struct lanes *lanes, const struct span *target);
/* Lasts until the last visible span ends, because a span is stored with the moment of its end. */
struct period lanes_export_period(const struct lanes *lanes);
