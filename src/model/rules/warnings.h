/*
 * The warnings about a process or a row. The collector counts its own in the snapshot, the judge
 * of findings raises those about hangs and CPUs, and the rules (rule.h) find the rest.
 */
#pragma once

#include "model/rules/rule.h"

/* Appends the warnings of a process as of the end of the window. `judged` may be of any process. */
void warnings_of_process(process_warnings *list, const struct window *window,
                         const struct process *process, const process_warnings *judged);
/* Appends `group_limit` for each row that the table splits by a key with too many values. */
void warnings_of_table(process_warnings *list, const struct table *table);
void process_warnings_free(process_warnings *list);

bool row_has_warning(const struct row *row, enum warning code);
bool row_has_any_warning(const struct row *row);
