#include "model/query/estimate.h"

#include "model/data/pseudo.h"

/* Samples whose task is unknown belong to the nested tasks as much as to the row itself. */
static bool covers_short_tasks(const struct call *root)
{
    for (const struct call *call = call_next(root, root); call; call = call_next(call, root))
        if (strcmp(call->name, STACK_TASK_UNKNOWN) == 0)
            return true;
    return false;
}

static double ratio(uint64_t measured_ns, uint64_t sampled_ns, uint64_t max_ns)
{
    return sampled_ns ? (double)MAX(measured_ns, MIN(sampled_ns, max_ns)) / (double)sampled_ns : 0;
}

struct estimate estimate_for(const struct row *row, const struct call *root)
{
    const struct split own = totals_split(&row->self);
    if (!root)
        return (struct estimate){.unsampled = own};

    const uint64_t max_ns = covers_short_tasks(root) ? row->total_ns : 0;
    if (!own.is_known) {
        const double both = ratio(row->self_ns, root->total.sum_ns, max_ns);
        return (struct estimate){both, .blocked = both};
    }
    const struct split sampled = totals_split(&root->total);
    const uint64_t awake_ns = sampled.cpu_ns + sampled.ready_ns;
    return (struct estimate){ratio(own.cpu_ns + own.ready_ns, awake_ns, max_ns),
                             ratio(own.blocked_ns, sampled.blocked_ns, 0),
                             {true, awake_ns ? 0 : own.cpu_ns, awake_ns ? 0 : own.ready_ns,
                              sampled.blocked_ns ? 0 : own.blocked_ns}};
}

struct split estimate_split(const struct estimate *estimate, const struct totals *samples)
{
    const struct split split = totals_split(samples);
    return (struct split){split.is_known, (uint64_t)((double)split.cpu_ns * estimate->awake),
                          (uint64_t)((double)split.ready_ns * estimate->awake),
                          (uint64_t)((double)split.blocked_ns * estimate->blocked)};
}
