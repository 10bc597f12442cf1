/*
 * Colours by role, and the characters that screens are drawn with. Text keeps the terminal's own
 * background, and coloured text uses middle tones, so one theme suits light and dark terminals.
 */
#pragma once

#include <curses.h>
#include <stdbool.h>

enum role {
    ROLE_PLAIN,
    ROLE_DIM,
    ROLE_BOLD,
    ROLE_ACCENT,
    ROLE_WARNING,
    ROLE_HEADING,
    ROLE_SELECTED,
    ROLE_SELECTED_SHAPE, /* a bar or a chart on the selected row */
    ROLE_RUNNING,
    ROLE_READY,
    ROLE_BLOCKED,
    ROLE_RUNNING_FILL, /* text on the bar of a function */
    ROLE_READY_FILL,
    ROLE_BLOCKED_FILL,
    ROLE_RELATED, /* a span that belongs with the selected one */
    ROLE_ALERT,
    ROLES
};

struct glyphs {
    const char *ellipsis, *crumb, *called_by, *warning, *note, *at_least, *times;
    const char *descending, *ascending;
    const char *unfolded, *folded, *leaf, *branch, *last_branch, *trunk, *link;
    const char *rule, *side, *corners[4], *tick;
    const char *bar_start, *bar_end, *bar_whole, *bar_open, *instant, *missing, *cursor, *pointer;
    const char *shades[3];
    const char *eighths[9]; /* of a cell's width */
    const char *levels[9];  /* of its height */
};

extern const struct glyphs *glyphs;

/* Call once curses has started. */
void theme_start(bool ascii, bool color);
attr_t theme(enum role role);
/* The role's colour, on the background of the selected row. */
attr_t theme_on_selection(enum role role);

/* A name's own colour: for its text, for shapes, and for text on a bar of it. */
attr_t theme_name_text(const char *name);
attr_t theme_name_shape(const char *name);
attr_t theme_name_fill(const char *name);
