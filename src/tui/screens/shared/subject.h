/* What the screens about one subject (Why, Slowest, Waterfall) share: their table and heading. */
#pragma once

#include "tui/view/page.h"

/* "Why › request › query", with `figures` at the right end if there is room. */
void subject_draw_heading(const struct page *page, struct rect rect, const char *figures);
/* Builds the page's table, and returns the subject's row; null if it has none at this moment. */
const struct row *subject_build_table(struct page *page);
