/*
 * The timeline beneath a short list of rows. It follows the present, and its scale suits the
 * selected row. The state of a screen that uses it starts with a struct preview.
 */
#pragma once

#include "model/query/waterfall.h"
#include "tui/screens/lanes.h"
#include "tui/view/page.h"

struct preview {
    /* What it remembers, so as not to jump about while the selection stays. */
    const void *followed; /* the row's path, or the thread, of the last drawing */
    int64_t cell_ns;

    /* These are built when first drawn, and kept until the page is built again. */
    struct lanes lanes;
    double *history;
};

/* What it follows: a row of the page's table, a thread, or both. */
struct preview_focus {
    const struct row *row;
    const struct thread *thread;
    const struct kept_instance *instance; /* if set, its time is shown in place of the present */
};

/* Draws in what `needed` lines leave of `rect`, if that is enough. Returns the lines it left. */
int preview_draw_beneath(struct page *page, struct rect rect, int needed,
                         struct preview_focus focus);

/* For a struct screen. They share the lines among the list, the timeline and the detail pane. */
void preview_release(struct page *page);
void preview_draw_page(struct page *page, struct rect rect);
void preview_click(struct page *page, int line, int x);
int preview_detail_height(const struct page *page, int room);
