/* Finds the open tasks that have gone on far longer than their own history allows. */
#pragma once

#include "model/history/process.h"

/* Sets `usual_ns` in those of the process's newest snapshot. */
void mark_overdue_tasks(struct process *process);
