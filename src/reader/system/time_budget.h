/* Keeps an expensive lookup to half a percent of a CPU, after a first burst of 100 ms. */
#pragma once

#include "reader/system/timebase.h"
#include "util/units.h"
#include "util/vec.h"

/* All zeros is a full budget. */
struct time_budget {
    int64_t spent_until_ns;
};

static inline bool time_budget_allows(const struct time_budget *budget, int64_t now_ns)
{
    return now_ns >= budget->spent_until_ns;
}

/* The lookup is charged its CPU time, since on a busy machine it may wait far longer than that. */
static inline int64_t time_budget_begin(void)
{
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline void time_budget_end(struct time_budget *budget, int64_t begun)
{
    const int64_t wall_per_cpu = 200, burst_ns = 100 * NS_PER_MS;
    const int64_t earliest_ns = timebase_now() - wall_per_cpu * burst_ns;
    budget->spent_until_ns =
        MAX(budget->spent_until_ns, earliest_ns) + wall_per_cpu * (time_budget_begin() - begun);
}
