#include "reader/sampler/budget.h"

#include "segment/ticks.h"
#include "util/vec.h"

/* Shares of a core. */
static const double VIEWER_SHARE = 0.048, MAX_EXCESS_SHARE = 0.015;
/* Sampling may always add this part to the rest of the viewer, up to MAX_EXCESS_SHARE. */
static const double MIN_PART = 0.1;
/* A new rate aims at this part of the allowance, so that noise does not change it again. */
static const double TARGET_LOAD = 0.75;
/* A change of rate opens every perf ring anew, which is not worth a smaller gain than this. */
static const double MIN_RISE = 1.5;

void budget_add_tick(struct sampling_budget *budget, int64_t now_ns, int64_t tick_ns,
                     int64_t cpu_ns)
{
    /* The first sample in a library reads its symbols, which a lower rate would not spare. */
    budget->sampling_ns += MIN(tick_ns, NS_PER_SECOND / budget->hz);
    const double elapsed_ns = (double)(now_ns - budget->since_ns);
    if (elapsed_ns < NS_PER_SECOND)
        return;

    const double sampling = (double)budget->sampling_ns / elapsed_ns;
    const double other = (double)(cpu_ns - budget->since_cpu_ns) / elapsed_ns - sampling;
    const double allowance = MAX(VIEWER_SHARE - other, MIN(other * MIN_PART, MAX_EXCESS_SHARE));
    const double load = MAX(sampling / allowance, 1e-3);
    const double low = MIN(load, budget->last_load), high = MAX(load, budget->last_load);

    /* Two intervals must agree, as one alone may have had a burst of new threads. */
    double hz = budget->hz;
    if (low > 1)
        hz *= TARGET_LOAD / low;
    else if (low > 0 && TARGET_LOAD / high >= MIN(MIN_RISE, budget->max_hz / hz))
        hz *= TARGET_LOAD / high;
    const unsigned new_hz = (unsigned)CLAMP(hz, 1, budget->max_hz);
    *budget = (struct sampling_budget){new_hz, budget->max_hz, now_ns, cpu_ns,
                                       .last_load = new_hz == budget->hz ? load : 0};
}
