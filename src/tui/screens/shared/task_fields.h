/* The columns of a list of tasks: the name, the model's columns, a bar, a trend and the domain. */
#pragma once

#include "tui/view/page.h"

#define CHANGE_TITLE "CHANGE"

/* A `sort_value` of a table, for a baseline. Changes beyond chance come first and last. */
double task_fields_rank_change(const void *baseline, const struct table *table,
                               const struct row *row);

/* Adds the columns for the page's table. The trends are kept in the list's `storage`. */
void task_fields_add(struct page *page, const char *title, field_drawer *draw_name);
