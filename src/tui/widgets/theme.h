/*
 * Colours by role, and the characters that screens are drawn with. Text keeps the terminal's own
 * background, and coloured text uses middle tones, so one theme suits light and dark terminals.
 */
#pragma once

#include <curses.h>
#include <stdbool.h>

enum color_role {
    ROLE_PLAIN,
    ROLE_DIM,
    ROLE_BOLD,
    ROLE_ACCENT,
    ROLE_WARNING,
    ROLE_HEADING,
    ROLE_SELECTED,
    ROLE_SELECTED_BAR, /* a bar or a chart on the selected row */
    ROLE_RUNNING,
    ROLE_READY, /* waiting for a CPU */
    ROLE_BLOCKED,
    ROLE_RUNNING_FILL, /* text on a bar that is filled with the state's colour */
    ROLE_READY_FILL,
    ROLE_BLOCKED_FILL,
    ROLE_RELATED, /* a span that an ITT id links to the selected one */
    ROLE_ALERT,
    ROLES
};

struct glyphs {
    const char *ellipsis, *separator, *called_by, *warning, *note, *at_least, *times;
    const char *descending, *ascending;
    const char *unfolded, *folded, *leaf, *branch, *last_branch, *trunk, *link;
    const char *rule, *side, *corners[4], *thin_bar;
    const char *bar_start, *bar_end, *bar_whole, *bar_open, *instant, *missing, *cursor, *pointer;
    const char *shades[3];  /* light to dark, for cells that tasks fill partly */
    const char *states[3];  /* thin lines for running, ready and blocked */
    const char *eighths[9]; /* horizontal bars, in eighths of a cell */
    const char *levels[9];  /* vertical bars, in eighths of a cell */
};

extern const struct glyphs *const glyphs;

/* Call once curses has started. */
void theme_start(bool ascii, bool color);
attr_t theme(enum color_role role);
/* The role's colour, on the background of the selected row. */
attr_t theme_on_selection(enum color_role role);

/* Each name has a colour of its own. These give it for text, for a bar, and for text on a bar. */
attr_t theme_name_text(const char *name);
attr_t theme_name_bar(const char *name);
attr_t theme_name_fill(const char *name);
