/* What the fast path of nested tasks needs of the general one, beside the ITT calls. */
#pragma once

#include <ittnotify.h>
#include <stdint.h>

/* As task_end, for a caller that has read the clock already. */
void tasks_end_at(const __itt_domain *domain, uint64_t ticks);
