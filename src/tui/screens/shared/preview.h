/*
 * The preview is the small timeline that fills the room beneath a short list. It follows the
 * present, at a scale that suits the selected row. The private state of a screen that uses it must
 * start with a struct preview.
 */
#pragma once

#include "model/rules/waterfall.h"
#include "tui/screens/shared/lanes.h"
#include "tui/view/page.h"

struct preview {
    /* These two survive a rebuild, so that the scale stays while the selection does. */
    const void *followed; /* the row's path, or the thread, of the last drawing */
    int64_t cell_ns;

    /* These are built when first drawn, and kept until the page is built again. */
    struct lanes lanes;
    double *history;
};

/* What the preview highlights: a row of the page's table, a thread, or both. */
struct preview_focus {
    const struct row *row;
    const struct thread *thread;
    const struct retained_instance
        *instance; /* if set, its time is shown in place of the present */
};

/* Draws beneath the first `needed` lines, if there is room. Returns the height left for the
 * list. */
int preview_draw_beneath(struct page *page, struct rect rect, int needed,
                         struct preview_focus focus);

/* Functions for a struct screen_type. They divide the page among list, preview and detail pane. */
void preview_release(struct page *page);
void preview_draw_page(struct page *page, struct rect rect);
void preview_click(struct page *page, int line, int x);
int preview_detail_height(const struct page *page, int room);
