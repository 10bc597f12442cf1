/* The judge of findings raises these three warnings, so these rules only mark rows. */
#include "model/query/activity.h"
#include "model/rules/rule.h"

static bool is_stuck(const struct row *row)
{
    return row->has_stuck_instance;
}

static bool is_starved(const struct row *row)
{
    return !row_is_group(row) && !row_is_outside(row) && !row->is_idle &&
           totals_are_starved(&row->total);
}

const struct rule deadlock_rule = {0};
const struct rule stuck_rule = {.marks_row = is_stuck};
const struct rule starved_rule = {.marks_row = is_starved};
