/*
 * The timeline beneath a short list of rows. It follows the present, and its scale suits the
 * selected row. The state of a screen that uses it starts with a struct preview.
 */
#pragma once

#include "tui/view/page.h"

/* What it remembers, so as not to jump about while the selection stays. */
struct preview {
    const struct path *path; /* of the row that it last showed an instance of */
    int64_t cell_ns;
    int lane_row; /* where that instance was */
};

/* For a struct screen. They share the lines among the list, the timeline and the detail pane. */
void preview_draw_page(struct page *page, struct rect rect);
void preview_click(struct page *page, int line, int x);
int preview_detail_height(const struct page *page, int room);
