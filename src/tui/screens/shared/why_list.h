/* What Why and Functions share: a list of the lines of a struct why, which starts their state. */
#pragma once

#include "model/rules/why.h"
#include "tui/view/page.h"

static inline struct why *why_of(const struct page *page)
{
    return page->state;
}

/* Call this after adding the fields. The tree guides are kept in the list's `storage`. */
void why_list_fill(struct page *page);

/* The text that searches and filters match. */
const char *why_list_text(const struct why_line *line);
void why_list_put_guides(const struct page *page, const struct why_line *line, struct pen *pen);

/* Folds or unfolds the selected line. Returns whether the request was to do that. */
bool why_list_fold(struct page *page, int request);

/* Draws the detail pane for a line that has a call. */
void why_list_draw_stack(const struct page *page, struct rect rect, const struct why_line *line);
