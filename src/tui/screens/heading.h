/* The first line of a screen that is about one row. */
#pragma once

#include "tui/view/page.h"

/* "Why › request › query", with `figures` at the right end if there is room. */
void heading_draw(const struct page *page, struct rect rect, const char *figures);
/* "248 instances  mean 26ms  p99 175ms" over the window. Allocated. */
char *heading_figures(const struct page *page, const struct row *row);
