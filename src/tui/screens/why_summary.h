/* The top of the Why screen: the split of the time, and what the stacks beneath it are worth. */
#pragma once

#include "model/query/why.h"
#include "tui/view/page.h"

/* `row` is null for a whole thread. Returns the lines that it took. */
int why_summary_draw(const struct page *page, const struct why *why, const struct row *row,
                     struct rect rect);
