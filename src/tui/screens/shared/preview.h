/*
 * The preview is the small timeline that fills the room beneath a short list. It follows the
 * present, at a scale that suits the selected row.
 */
#pragma once

#include "model/findings/culprit.h"
#include "tui/view/page.h"

/* What the preview highlights: a row of the page's table, a thread, or both. */
struct preview_focus {
    const struct row *row;
    const struct thread *thread;
    const struct retained_instance *instance; /* if set, its time is shown, and not the present */
};

/* Draws beneath the first `needed` lines, if there is room. Returns the height left above it. */
int preview_draw_beneath(struct page *page, struct rect rect, int needed,
                         struct preview_focus focus);
/* Draws the page's list, and the preview beneath it. */
void preview_draw_list(struct page *page, struct rect rect, struct preview_focus focus);
/* A `detail_height` function that divides the page among list, preview and detail pane. */
int preview_detail_height(const struct page *page, int room);
