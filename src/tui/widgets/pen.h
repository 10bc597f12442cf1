/* All drawing goes through a pen, which clips to its line and lets no control character through. */
#pragma once

#include "tui/widgets/theme.h"
#include "util/vec.h"

struct rect {
    int y, x, height, width;
};

struct pen {
    int y, x, right;    /* `right` is the first column that is not ours */
    attr_t cover;       /* if not zero, replaces every style: the row is selected */
    strings *shortened; /* if set, it collects the texts that were cut, and keeps them distinct */
};

/* A pen for a line of the rectangle. Outside it, one that draws nothing. */
struct pen pen_at(struct rect rect, int line);

/* A pen for a whole line of the terminal. */
struct pen pen_at_line(int y);

/* Takes the next `width` columns from a pen. */
struct pen pen_take(struct pen *pen, int width);

static inline int pen_room(const struct pen *pen)
{
    return pen->right > pen->x ? pen->right - pen->x : 0;
}

void pen_put(struct pen *pen, attr_t style, const char *text);
void pen_print(struct pen *pen, attr_t style, const char *format, ...) PRINTF(3, 4);
/* Shortens the text so as to leave `spare` columns. */
void pen_fit(struct pen *pen, attr_t style, const char *text, int spare);
/* The same for text that is no name, such as metadata. It loses its middle. */
void pen_elide(struct pen *pen, attr_t style, const char *text, int spare);
/* At the right end, which it takes from the pen. */
void pen_put_right(struct pen *pen, attr_t style, const char *text);
void pen_repeat(struct pen *pen, attr_t style, const char *glyph, int count);
void pen_fill(struct pen *pen, attr_t style);

/* A bar of up to `width` columns, for a share from 0 to 1. */
void pen_bar(struct pen *pen, attr_t style, double share, int width);

/* The same in parts, whose shares add up to the whole bar. A cell has the colour of the part in its
 * middle. */
struct bar_part {
    enum role role;
    double share;
};
void pen_split_bar(struct pen *pen, const struct bar_part *parts, size_t count, int width);

/* A column for each value, over all the lines of the rectangle. Negative values are blank. */
void draw_chart(struct rect rect, attr_t style, attr_t cover, const double *values, double top);

/* Wraps text into the rectangle, leaving out `skip` lines. Returns how many lines it has in all. */
int draw_wrapped(struct rect rect, attr_t style, const char *text, int skip);

/* Fills the rectangle, line by line. Text that is too long loses its middle, because the end often
 * matters: oneDNN's metadata ends with the shape. */
void draw_filled(struct rect rect, attr_t style, const char *text);

/* The width that pen_put would give it. */
int drawn_width(const char *text);
