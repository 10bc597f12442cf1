/*
 * A keymap translates keys to requests, which are the user's commands. It also supplies the help.
 */
#pragma once

#include <curses.h>
#include <stdbool.h>

/* A key is a Unicode character, or a curses KEY_ code shifted above all characters. */
#define SPECIAL(code) (0x110000 + (code))
#define CONTROL(letter) ((letter)&0x1f)
enum { KEY_ESCAPE = 27 };

/* The requests that screens share. A screen numbers its private requests from REQUEST_PRIVATE. */
enum {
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
    REQUEST_FINDINGS,
    REQUEST_WHY,
    REQUEST_SPLIT,
    REQUEST_SLOWEST,
    REQUEST_LOCKS,
    REQUEST_SHOW_SPAN,
    REQUEST_MARK_IDLE,
    REQUEST_TOGGLE_P99_TREND,
    REQUEST_NEXT_SCREEN,
    REQUEST_PREVIOUS_SCREEN,
    REQUEST_GO_TO_SCREEN,
    REQUEST_THREADS,
    REQUEST_DOMAINS,
    REQUEST_TREE_OR_FLAT,
    REQUEST_SEARCH,
    REQUEST_NEXT_MATCH,
    REQUEST_PREVIOUS_MATCH,
    REQUEST_FILTER,
    REQUEST_COLUMNS,
    REQUEST_BASELINE,
    REQUEST_SORT,
    REQUEST_SORT_LEFT,
    REQUEST_SORT_RIGHT,
    REQUEST_INVERT_SORT,
    REQUEST_DETAIL,
    REQUEST_ZOOM_IN,
    REQUEST_ZOOM_OUT,
    REQUEST_SHOW_ALL,
    REQUEST_FREEZE,
    REQUEST_EARLIER,
    REQUEST_LATER,
    REQUEST_SEEK_BACK,
    REQUEST_SEEK_FORWARD,
    REQUEST_GO_TO_TIME,
    REQUEST_WINDOW,
    REQUEST_RESTART_WINDOW,
    REQUEST_WARNINGS,
    REQUEST_INTERRUPT,
    REQUEST_EXPORT,
    REQUEST_REDRAW,
    REQUEST_HELP,
    REQUEST_QUIT,
    REQUEST_PRIVATE,
};

struct page;

/* A keymap is an array of these that ends with REQUEST_NONE. */
struct key_binding {
    int request;
    const char *label; /* the keys, for the help; null if the entry above covers them */
    const char *help;
    const char *characters; /* each of these keys makes the request */
    int special;            /* one of curses' KEY_ codes, or zero */
    /* In a screen's keymap: carries out the request on the selected item, if there is one. */
    void (*act)(struct page *page, const void *selected);
};

/* The keys that every screen has, unless its own keymap takes them. */
extern const struct key_binding common_keys[];
/* The keys that investigate the selection on every screen. The help lists them first. */
extern const struct key_binding selection_keys[];

/* REQUEST_NONE if the keymap lacks the key. */
int keys_request(const struct key_binding *keymap, int key);
