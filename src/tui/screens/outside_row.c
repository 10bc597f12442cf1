#include "tui/screens/outside_row.h"

const struct row *outside_row_build(struct page *page)
{
    const struct scope scope = page_scope(page);
    page->outside = outside_as_row(&page->view->window, &scope);
    return scope.text || scope.domain ? NULL : &page->outside;
}

bool outside_row_has(const struct column *column)
{
    return column->unit != UNIT_COUNT && column->unit != UNIT_RATE;
}
