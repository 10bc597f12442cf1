/* The parts of a text report that are about rows: the tree, and the functions beneath its rows. */
#pragma once

#include "export/format.h"
#include "model/query/warnings.h"

/* Adds the warnings that only the table can give, unless `warnings` is null. */
void text_put_tasks(const struct report *report, const struct scope *scope, notices *warnings);
