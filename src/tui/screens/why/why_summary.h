/*
 * Draws the top of the Why screen: the heading, the shares of running, ready and blocked time, and
 * notes on whatever limits the stacks beneath.
 */
#pragma once

#include "model/rules/why.h"
#include "tui/view/page.h"

/* `row` is null for a whole thread. Returns the lines that it took. */
int why_summary_draw(const struct page *page, const struct why *why, const struct row *row,
                     struct rect rect);
