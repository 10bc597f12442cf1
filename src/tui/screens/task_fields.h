/* The fields of a list of rows: the model's columns, and the pictures between them. */
#pragma once

#include "tui/view/page.h"

/* For the page's table. The list's storage takes the trends. */
void task_fields_add(struct page *page, const char *title, field_drawer *draw_name);
