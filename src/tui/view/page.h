/*
 * What a screen is, and a page: one screen with its state. A screen knows no other. It reaches them
 * through the view. To add one, write its file, give it a screen_id, and list it in viewer.c.
 */
#pragma once

#include "tui/view/view.h"
#include "tui/widgets/list.h"

struct page;

/* Only the name and `build` are required. */
struct screen {
    const char *name;
    char digit; /* the key that goes to it; without one, it has a tab only while it is shown */
    const char *nothing; /* what to say when its list is empty */
    bool filters_lines;  /* it has a filter of its own, on its lines rather than on tasks */
    bool is_picture;     /* it shows no columns, and so cannot be sorted */
    size_t state_size;   /* of its private state, which starts as zeros */

    const struct binding *keys;   /* tried before list_keys and common_keys */
    const struct button *buttons; /* for the key bar, in place of the usual ones */

    /* Fills the page from the session. Called whenever the session or the view has changed. */
    void (*build)(struct page *page);
    /* Frees what `build` put in the private state. */
    void (*release)(struct page *page);
    /* Frees the rest of the private state. */
    void (*close)(struct page *page);

    /* Sees each request first. Returns whether it took it. */
    bool (*act)(struct page *page, int request);
    /* These three replace what the list would do. `search` is as list_search. */
    bool (*search)(struct page *page, int step);
    void (*draw)(struct page *page, struct rect rect);
    void (*click)(struct page *page, int line, int x);

    /* Says what the selection is, for y and S. Returns whether there is one. */
    bool (*subject)(const struct page *page, struct subject *subject);

    /* The moments that it shows, for exporting, if they are not the window. */
    struct period (*period)(const struct page *page);

    /* Describes the selection, in a pane at the bottom. */
    void (*detail)(struct page *page, struct rect rect);
    /* How many of the `room` lines that pane should have, if not the usual share. */
    int (*detail_height)(const struct page *page, int room);
};

struct page {
    const struct screen *screen;
    struct view *view;
    void *state;
    struct table table; /* for a screen that shows rows */
    struct row outside; /* for one that shows the time outside any task */
    struct list list;   /* its context is the page */
    struct rect body, detail;
};

/* It must stay at this address. */
void page_open(struct page *page, const struct screen *screen, struct view *view);
void page_close(struct page *page);

/* `rect` is for the body and the detail pane together. */
void page_build(struct page *page, struct rect rect);
/* Frees what was built, which points into the session. */
void page_clear(struct page *page);
void page_draw(struct page *page);
/* Why a list of tasks is empty, if there is more to say than `usual`. Allocated. */
char *page_explain_nothing(struct page *page, const char *usual);
/* For a screen that draws more than its list. */
void page_draw_list(struct page *page, struct rect rect);

/* The lines that the whole list needs, with its heading and a blank line after it. */
int page_list_lines(const struct page *page);
/* Of `room` lines: those that the detail pane usually has, and those that it and the list leave. */
int page_usual_detail_height(int room);
int page_spare_lines(const struct page *page, int room);
/* A `detail_height` that takes what a short list leaves. */
int page_tall_detail_height(const struct page *page, int room);

/* What a key means on this page. */
int page_request(const struct page *page, int key);
/* Returns whether the screen or its list took the request. */
bool page_act(struct page *page, int request);
/* Goes to a match of the view's search text: the nearest if `step` is 0, or the next or previous.
 */
bool page_search(struct page *page, int step);
/* The line counts from the top of the body. */
void page_click(struct page *page, int line, int x);

/* The text of the filter that applies here. */
char *page_filter(struct page *page);
/* The view's scope, with the filter if that is on tasks. */
struct scope page_scope(const struct page *page);
