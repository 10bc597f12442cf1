/* Keys map to requests. One table gives a keymap's bindings and its help. */
#pragma once

#include <curses.h>
#include <stdbool.h>

/* A key is a character, or else one of curses' KEY_ codes moved beyond all characters. */
#define SPECIAL(code) (0x110000 + (code))
#define CONTROL(letter) ((letter)&0x1f)
enum { KEY_ESCAPE = 27 };

/* What a key can ask for on any screen. A screen numbers its own from REQUEST_OWN. */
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
    REQUEST_WHY,
    REQUEST_SPLIT,
    REQUEST_SLOW,
    REQUEST_LOCKS,
    REQUEST_NEXT_SCREEN,
    REQUEST_PREVIOUS_SCREEN,
    REQUEST_SCREEN,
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
    REQUEST_DETAIL,
    REQUEST_FREEZE,
    REQUEST_EARLIER,
    REQUEST_LATER,
    REQUEST_SEEK_BACK,
    REQUEST_SEEK_FORWARD,
    REQUEST_GO_TO_TIME,
    REQUEST_WINDOW,
    REQUEST_RESTART,
    REQUEST_WARNINGS,
    REQUEST_EXPORT,
    REQUEST_REDRAW,
    REQUEST_HELP,
    REQUEST_QUIT,
    REQUEST_OWN,
};

/* A keymap is an array of these that ends with REQUEST_NONE. */
struct binding {
    int request;
    const char *label; /* the keys, with spaces between; null if it shares the help above it */
    const char *help;
    const char *characters;
    int special; /* one of curses' KEY_ codes, or zero */
};

/* A key that the key bar offers. An array of them ends with a null label. */
struct button {
    const char *label, *meaning;
    int key;
};

/* The keys that every screen has, unless its own keymap takes them. */
extern const struct binding common_keys[];
/* Those of them that ask a question, which the help puts first. */
extern const struct binding question_keys[];

/* REQUEST_NONE if the keymap is null or lacks the key. */
int keys_request(const struct binding *keymap, int key);
