/*
 * The rule `group_limit`: a row is split by a metadata key that has more values than the collector
 * keeps apart. It depends on the key that the user chose, so it judges tables and not processes.
 */
#include "model/rules/warnings.h"

static bool marks_row(const struct row *row)
{
    return row->has_overflow_group;
}

void warnings_of_table(process_warnings *list, const struct table *table)
{
    VEC_EACH (each, &table->rows) {
        const struct row *const row = *each;
        if (marks_row(row))
            vec_push(list,
                     (struct process_warning){
                         WARNING_GROUP_LIMIT, 1, row->path,
                         .message = xprintf("%s by %s: %s", row->path->key.name, row->split_by,
                                            warning_meaning(WARNING_GROUP_LIMIT))});
    }
}

const struct rule group_limit_rule = {.marks_row = marks_row};
