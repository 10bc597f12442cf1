/* The time outside any task, dressed as a row so that it can be listed, selected and asked about.
 */
#pragma once

#include "model/query/outside.h"
#include "tui/view/page.h"

/* No catalog has it, and its id is zero. */
extern const struct path outside_path;

static inline bool row_is_outside(const struct row *row)
{
    return row->path == &outside_path;
}

/* Fills the page's `outside`. Returns null while tasks are filtered, since it is none of them. */
const struct row *outside_row_build(struct page *page);
/* Whether a column means anything for it. */
bool outside_row_has(const struct column *column);
