/* Draws the detail pane for a row (histogram, percentiles, warnings) or a thread (open tasks). */
#pragma once

#include "tui/view/page.h"

/* Draws the pane's title line, and returns the rectangle beneath it. */
struct rect detail_title(struct rect rect, const char *title, const char *subtitle);
/* Returns a path's ancestors, its domain, and its tag, such as "overlapped", as one text. */
const char *detail_subtitle(const struct path *path);
/* `selected` is a row of the page's table. */
void detail_of_row(const struct page *page, struct rect rect, const void *selected);
/* Draws the tasks that a thread has open, outermost first. */
void detail_of_stack(const struct view *view, struct rect rect, const struct process *process,
                     uint32_t thread);
/* Formats how long a task has been open, with "≥" if its process's end is only estimated. */
struct short_text detail_age(const struct snapshot *snapshot, const struct open_task *task);
