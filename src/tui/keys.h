/* Keys map to named requests. One table gives both the bindings and the help. */
#pragma once

#include <stddef.h>

enum request {
    REQUEST_NONE,
    REQUEST_UP,
    REQUEST_DOWN,
    REQUEST_LEFT,
    REQUEST_RIGHT,
    REQUEST_PAGE_UP,
    REQUEST_PAGE_DOWN,
    REQUEST_FIRST,
    REQUEST_LAST,
    REQUEST_ENTER,
    REQUEST_BACK,
    REQUEST_NEXT_SCREEN,
    REQUEST_PREVIOUS_SCREEN,
    REQUEST_SCREEN, /* by its digit */
    REQUEST_THREADS,
    REQUEST_DOMAINS,
    REQUEST_TREE_OR_FLAT,
    REQUEST_SEARCH,
    REQUEST_NEXT_MATCH,
    REQUEST_PREVIOUS_MATCH,
    REQUEST_FILTER,
    REQUEST_SORT,
    REQUEST_SORT_LEFT,
    REQUEST_SORT_RIGHT,
    REQUEST_INVERT,
    REQUEST_UNFOLD,
    REQUEST_FOLD,
    REQUEST_FOLD_ALL,
    REQUEST_HOTTEST,
    REQUEST_SLOWEST,
    REQUEST_DETAIL,
    REQUEST_FREEZE,
    REQUEST_EARLIER,
    REQUEST_LATER,
    REQUEST_SEEK_BACK,
    REQUEST_SEEK_FORWARD,
    REQUEST_WINDOW,
    REQUEST_RESTART,
    REQUEST_WARNINGS,
    REQUEST_EXPORT,
    REQUEST_REDRAW,
    REQUEST_HELP,
    REQUEST_QUIT,
};

enum { KEY_ESCAPE = 27 };

struct binding {
    enum request request;
    const char *label; /* the keys, with spaces between; null if it shares the help above it */
    const char *help;
    const char *characters;
    int special; /* a key of curses, or zero */
};

extern const struct binding bindings[];
extern const size_t binding_count;

enum request request_for(int key);
