/*
 * All drawing goes through a pen. A pen is a write position on one line of the terminal, like the
 * cursor of a one-line curses window: each call draws there and advances. A pen clips at its right
 * edge and escapes control characters, so a task's name can never corrupt the display.
 */
#pragma once

#include "tui/widgets/scratch.h"
#include "tui/widgets/theme.h"
#include "util/vec.h"

struct rect {
    int y, x, height, width;
};

/* What is left of the rectangle beneath its first `lines` lines. */
static inline struct rect rect_below(struct rect rect, int lines)
{
    return (struct rect){rect.y + lines, rect.x, rect.height - lines, rect.width};
}

struct pen {
    int y, x, right;    /* `right` is the first column past the pen's area */
    attr_t highlight;   /* if not zero, it overrides every style, as on the selected row */
    strings *cut_texts; /* if set, it collects cut texts, so that no two are cut alike */
};

/* A pen for a line of the rectangle. For a line outside it, the pen draws nothing. */
struct pen pen_at(struct rect rect, int line);

/* A pen for a whole line of the terminal. */
struct pen pen_at_line(int y);

/* Returns a pen for the next `width` columns, and advances `pen` past them. */
struct pen pen_reserve(struct pen *pen, int width);

static inline int pen_remaining(const struct pen *pen)
{
    return pen->right > pen->x ? pen->right - pen->x : 0;
}

void pen_put(struct pen *pen, attr_t style, const char *text);
void pen_printf(struct pen *pen, attr_t style, const char *format, ...) PRINTF(3, 4);
/* Draws a name, shortened if need be so that `spare` columns remain. */
void pen_shorten(struct pen *pen, attr_t style, const char *text, int spare);
/* The same for other text, such as metadata, whose middle is replaced by an ellipsis. */
void pen_elide(struct pen *pen, attr_t style, const char *text, int spare);
/* Draws right-aligned, and moves the pen's right edge to the start of the text. */
void pen_put_right(struct pen *pen, attr_t style, const char *text);
void pen_repeat(struct pen *pen, attr_t style, const char *glyph, int count);
void pen_fill(struct pen *pen, attr_t style);

/* A bar of up to `width` columns, for a share from 0 to 1. */
void pen_bar(struct pen *pen, attr_t style, double share, int width);

/* The length of such a bar in eighths of a cell. Any share above zero gets one, to be visible. */
int bar_eighths(double share, int width);

/* A column chart of rect.width values. Negative values are blank. Full height stands for the
 * largest value, or for `min_top` if that is larger, and is returned. */
double draw_chart(struct rect rect, attr_t style, attr_t highlight, const double *values,
                  double min_top);

/* Word-wraps text into the rectangle, scrolled up by `skip` lines. Returns its height. */
int draw_wrapped(struct rect rect, attr_t style, const char *text, int skip);
/* Word-wraps text at the top of the rectangle, and shrinks the rectangle to what is beneath. */
void draw_paragraph(struct rect *rect, attr_t style, const char *format, ...) PRINTF(3, 4);

/* Wraps text at any character. Text that is too long loses its middle, because the end often
 * matters: oneDNN's metadata ends with the shape. Returns the lines used. */
int draw_hard_wrapped(struct rect rect, attr_t style, const char *text);

/* The number of columns that pen_put would use for the text. */
int display_width(const char *text);
