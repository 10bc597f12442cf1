/* The time outside any task, as a row of a page. */
#pragma once

#include "model/query/outside.h"
#include "tui/view/page.h"

/* Fills the page's `outside`. Returns null while tasks are filtered, since it is none of them. */
const struct row *outside_row_build(struct page *page);
/* Whether a column means anything for it. */
bool outside_row_has(const struct column *column);
