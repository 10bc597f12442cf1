/* What Tree, Hot and Domains share: a list of a table's rows, with the model's columns. */
#pragma once

#include "tui/view/page.h"

/* A screen that uses tasks_act numbers its own requests from REQUEST_AFTER_TASKS. */
enum { REQUEST_SLOWEST = REQUEST_OWN, REQUEST_TREND, REQUEST_AFTER_TASKS };

/* For their keymaps. */
/* clang-format off */
#define TASKS_SLOWEST_KEY \
    {REQUEST_SLOWEST, "s", "Show the row's slowest instance on the timeline", "s", 0}
#define TASKS_TREND_KEY {REQUEST_TREND, "p", "Show the trend of p99, or of the total", "p", 0}
/* clang-format on */

/* `title` heads the names. `draw_name` may be null. */
void tasks_build(struct page *page, enum shape shape, const char *title, field_drawer *draw_name);
const struct row *tasks_selected(const struct page *page);
bool tasks_act(struct page *page, int request);
/* The row whose name or metadata holds the search text, as for page_search; or null. */
const struct row *tasks_next_match(const struct page *page, int step);
bool tasks_search(struct page *page, int step);
bool tasks_subject(const struct page *page, struct subject *subject);
/* For a row of the page's table, which may be null. */
bool tasks_subject_of(const struct page *page, const struct row *row, struct subject *subject);
/* Builds the table of the view's subject. Returns its row, or null if it has none at this moment.
 */
const struct row *tasks_build_subject(struct page *page);
void tasks_draw_detail(struct page *page, struct rect rect);
void tasks_show_slowest(struct page *page, const struct row *row);
