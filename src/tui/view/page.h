/*
 * The interface of a screen. A struct screen_type is a table of functions, and a page is its
 * instance, which holds the screen's state, list and table. A subject is the row, thread or
 * instance that Why, Slowest or Waterfall is about. A screen never calls another. It asks the view
 * to switch. To add one, write its file, and list it in view.h, screens.h and tabs.c.
 */
#pragma once

#include "tui/view/view.h"
#include "tui/widgets/list.h"

enum { MAX_SCREEN_KEYS = 11, MAX_BUTTONS = 20 };

/* Only the name and `build` are required. A function that takes `selected`, the data of the list's
 * selected item, is not called while the list is empty. */
struct screen_type {
    const char *name;
    char hotkey;            /* opens the screen; one without it shows the view's subject */
    const char *empty_text; /* shown when the list is empty */
    bool filters_lines;     /* F4 filters its own lines, and not the tasks of all screens */
    bool is_graphical;      /* it has no columns, and so cannot be sorted */
    bool has_finding_strip; /* the first findings are shown above it */
    size_t state_size;      /* of its private state, which starts as zeros */

    struct key_binding keys[MAX_SCREEN_KEYS + 1]; /* tried before list_keys and common_keys */
    const char *buttons[MAX_BUTTONS + 1]; /* for the key bar: a key, a space, and its meaning */

    /* Fills the page from the session. Called after a key, or when the session has changed. */
    void (*build)(struct page *page);
    /* Frees what `build` put in the private state. */
    void (*release)(struct page *page);

    /* Gets each request before the list and the viewer do. Returns whether it handled it. */
    bool (*handle)(struct page *page, int request);
    /* These three replace the list's own behaviour. `step` is as for list_search. */
    bool (*search)(struct page *page, int step);
    void (*draw)(struct page *page, struct rect rect);
    void (*click)(struct page *page, int line, int x);

    /* Describes the selection for Why or Slowest. All zeros means that it is no subject. */
    struct subject (*subject)(const struct page *page, const void *selected);

    /* The period to export, for a screen that shows another period than the window. */
    struct period (*period)(const struct page *page);

    /* Draws the detail pane, which describes the selection at the bottom of the screen. */
    void (*detail)(const struct page *page, struct rect rect, const void *selected);
    /* The height of the detail pane, out of the page's `room` lines, if not the default. */
    int (*detail_height)(const struct page *page, int room);
};

struct page {
    const struct screen_type *screen;
    struct view *view;
    void *state;
    struct screen_settings *settings;
    struct table table; /* for a screen that shows rows */
    struct row outside; /* for a screen that shows the time outside any task */
    struct list list;   /* its context is the page */
    struct rect body, detail;

    /* These survive a rebuild. */
    struct map folds;       /* the lines that the user has folded, for a screen that shows a tree */
    struct subject subject; /* the view's, at the last build */
    const struct path *preview_path; /* of the row that the preview last followed */
    int64_t preview_cell_ns;
};

/* The page must not move afterwards, since its list points to it. */
void page_open(struct page *page, const struct screen_type *screen, struct view *view);
void page_close(struct page *page);

/* `rect` is for the body and the detail pane together. */
void page_build(struct page *page, struct rect rect);
/* Frees what was built, which points into the session. */
void page_clear(struct page *page);
void page_draw(struct page *page);
/* Explains why a list is empty. Returns `fallback` if no particular cause is known. */
const char *page_explain_empty(struct page *page, const char *fallback);
/* The same for a scope that has no tasks. */
const char *page_explain_no_tasks(const struct page *page, const char *fallback);
/* For a screen that draws more than its list. */
void page_draw_list(struct page *page, struct rect rect);

/* The lines that the whole list needs, with its heading and a blank line after it. */
int page_list_lines(const struct page *page);
/* Out of `room` lines: the detail pane's default height, and what the pane and the list leave. */
int page_default_detail_height(int room);
int page_spare_lines(const struct page *page, int room);
/* A `detail_height` function that gives the pane the lines that a short list leaves. */
int page_tall_detail_height(const struct page *page, int room);

/* What a key means on this page. */
int page_request(const struct page *page, int key);
/* Returns whether the screen or its list handled the request. */
bool page_handle(struct page *page, int request);
/* Goes to a match of the view's search text. `step` is as for list_search. */
bool page_search(struct page *page, int step);
/* The default for a screen's `click`. The line counts from the top of the body. */
void page_click_list(struct page *page, int line, int x);
struct subject page_subject(const struct page *page);

/* Builds the page's table, and returns the subject's row; null if it has none at this moment. */
const struct row *page_build_subject(struct page *page);
/* Draws a heading such as "Why › request › query", with `figures` at the right if they fit. */
void page_draw_subject(const struct page *page, struct rect rect, const char *figures);

/* The text of the filter that applies here. */
char *page_filter(struct page *page);
/* The view's scope, with the filter if that is on tasks. */
struct scope page_scope(const struct page *page);
/* Adds the PROCESS column to the list, if there are several processes. */
void page_add_process_field(struct page *page, int rank, field_getter *get);
