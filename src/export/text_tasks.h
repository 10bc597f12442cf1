/* The parts of a text report that are about rows: the tree, functions and slow instances. */
#pragma once

#include "export/format.h"
#include "model/rules/warnings.h"

/* Also adds the warnings that only the table can give to `warnings`, unless that is null. */
void text_put_tasks(const struct report *report, const struct scope *scope,
                    process_warnings *warnings);
