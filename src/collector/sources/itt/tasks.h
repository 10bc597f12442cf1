/* What the fast path of nested tasks needs of the general one, beside the ITT calls. */
#pragma once

#include <ittnotify.h>
#include <stdint.h>

/* As task_end, for a caller that has read the clock already. */
void tasks_end_at(const __itt_domain *domain, uint64_t ticks);

/* Begins a task now. `function` names it instead of `name`, unless it is null. */
void tasks_begin(const __itt_domain *domain, const __itt_id *id, const __itt_id *parent,
                 const __itt_string_handle *name, const void *function);
