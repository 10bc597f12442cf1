/* What Tree, Hot and Domains share: a list of a table's rows, with the model's columns. */
#pragma once

#include "tui/screens/shared/preview.h"

/* clang-format off */
#define TASKS_SLOWEST_KEY \
    {REQUEST_SHOW_SPAN, "s", "Show the row's slowest instance on the timeline", .characters = "s"}
/* The end of the keymap of each of these screens. */
#define TASKS_KEYS TASKS_SLOWEST_KEY, \
    {REQUEST_TOGGLE_P99_TREND, "p", "Show the trend of p99, or of the total", .characters = "p"}, \
    {REQUEST_MARK_IDLE, "i", "Mark the task as one that only waits for work, or not", "i", \
     .act = tasks_mark_idle}, \
    {REQUEST_SPLIT, .act = tasks_split}
/* clang-format on */

/* The members that their struct screen_type have in common. */
#define TASKS_SCREEN                                                           \
    .empty_text = "No tasks yet.", .search = tasks_search, .draw = tasks_draw, \
    .subject = tasks_subject, .detail_height = preview_detail_height

/* Builds the page's table and list. `title` heads the column of names. `draw_name` may be null. */
void tasks_build(struct page *page, enum shape shape, const char *title, field_drawer *draw_name);
/* The model's column that has this title, which may be null; or else `fallback`. */
const struct column *tasks_sort_column(const char *title, const struct column *fallback);
bool tasks_search(struct page *page, int step);
void tasks_draw(struct page *page, struct rect rect);
/* `row` belongs to the page's table, or is null. */
struct subject tasks_subject(const struct page *page, const void *row);
/* Groups a row by the best untried metadata key, or ungroups it after the last key. */
void tasks_split(struct page *page, const void *selected);
void tasks_mark_idle(struct page *page, const void *selected);

bool tasks_is_folded(const struct page *page, const struct path *path);
void tasks_set_folded(struct page *page, const struct path *path, bool folded);
/* Selects a row, and unfolds its ancestors. */
void tasks_select(struct page *page, const struct path *path);

/* Shows the slowest instance of the page's subject on the timeline, or as a waterfall if its span
 * is gone. */
void tasks_show_slowest(struct page *page);
/* Fills page->outside with the time outside any task. Returns null while a filter on tasks or a
 * domain applies, since that time matches neither. */
const struct row *tasks_build_outside_row(struct page *page);
