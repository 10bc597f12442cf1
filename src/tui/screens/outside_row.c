#include "tui/screens/outside_row.h"

const struct path outside_path = {
    .key = {.domain = "", .name = OUTSIDE_TITLE}, .task = &outside_path, .title = OUTSIDE_TITLE};

const struct row *outside_row_build(struct page *page)
{
    const struct scope scope = page_scope(page);
    const struct outside outside = outside_of(&page->view->window, &scope);
    const struct totals totals = {
        .sum_ns = outside.total_ns,
        .measures = {.measured_ns = outside.knows_cpu ? outside.total_ns : 0,
                     .ready_ns = outside.ready_ns,
                     .blocked_ns = outside.total_ns - outside.cpu_ns - outside.ready_ns}};
    page->outside = (struct row){&outside_path, .total_ns = totals.sum_ns, .self_ns = totals.sum_ns,
                                 .total = totals, .self = totals};
    return scope.text || scope.domain ? NULL : &page->outside;
}

bool outside_row_has(const struct column *column)
{
    return column->unit != UNIT_COUNT && column->unit != UNIT_RATE;
}
