/* The parts of a JSON report that are about rows: the lists of tasks, and the time outside them. */
#pragma once

#include "export/format.h"

/* Writes the member "tasks", after a comma. With `and_outside`, the member "outside" too. */
void json_put_tasks(const struct report *report, const struct scope *scope, bool and_outside);
