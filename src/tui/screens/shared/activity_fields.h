/* The columns that Threads and Processes share. Each item's data starts with a struct activity. */
#pragma once

#include "model/query/activity.h"
#include "tui/view/page.h"

/* Appends the columns. Their percentages are of the `window_ns` of the page's table. */
void activity_add_fields(struct page *page);
