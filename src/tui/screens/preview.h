/* The timeline beneath the tree. It follows the present, and its scale suits the selected row. */
#pragma once

#include "tui/view/page.h"

/* What it remembers, so as not to jump about while the selection stays. */
struct preview {
    const struct path *path; /* of the row that it last showed an instance of */
    int64_t cell_ns;
    int lane_row; /* where that instance was */
};

/* The row is one of the page's table. */
void preview_draw(struct preview *preview, const struct page *page, const struct row *row,
                  struct rect rect);
