/* What Tree, Hot and Domains share: a list of a table's rows, with the model's columns. */
#pragma once

#include "tui/view/page.h"

/* A screen that uses tasks_handle numbers its own requests from REQUEST_AFTER_TASKS. */
enum { REQUEST_TREND = REQUEST_OWN, REQUEST_AFTER_TASKS };

/* Key bindings for the keymaps of these screens. */
/* clang-format off */
#define TASKS_SLOWEST_KEY \
    {REQUEST_SHOW_SPAN, "s", "Show the row's slowest instance on the timeline", "s", 0}
#define TASKS_TREND_KEY {REQUEST_TREND, "p", "Show the trend of p99, or of the total", "p", 0}
/* clang-format on */

/* Builds the page's table and list. `title` heads the column of names. `draw_name` may be null. */
void tasks_build(struct page *page, enum shape shape, const char *title, field_drawer *draw_name);
const struct row *tasks_selected(const struct page *page);
bool tasks_handle(struct page *page, int request);
/* The row whose name or metadata holds the search text, as for page_search; or null. */
const struct row *tasks_next_match(const struct page *page, int step);
bool tasks_search(struct page *page, int step);
bool tasks_subject(const struct page *page, struct subject *subject);
/* Makes a subject of a row of the page's table. Returns false if the row is null. */
bool tasks_subject_of(const struct page *page, const struct row *row, struct subject *subject);

void tasks_draw_detail(struct page *page, struct rect rect);
/* Shows the row's slowest instance on the timeline, or as a waterfall if its span is gone. */
void tasks_show_slowest(struct page *page, const struct row *row);
/* Fills page->outside with the time outside any task. Returns null while a filter on tasks or a
 * domain applies, since that time matches neither. */
const struct row *tasks_build_outside_row(struct page *page);
