/* Makes a process's history coarser, without losing a count. */
#pragma once

#include "model/history/process.h"

/* Merges the interval that ends at a moment into that of the next moment. */
void coarsen_forget_moment(struct process *process, int64_t time_ns, int64_t next_ns);
