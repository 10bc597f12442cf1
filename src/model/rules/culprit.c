/*
 * Decides what made a slow instance slow. The instance's excess is its duration beyond the median
 * of its row. Each path beneath the instance is compared with its own median, and the culprit is
 * the path whose self time grew most, unless waiting for a CPU explains the excess.
 */
#include "model/rules/analysis.h"
#include "model/rules/waterfall.h"

static bool is_nested_in(const struct path *path, const struct path *outer)
{
    while (path && path != outer && path_is_work(path) && !path->key.linked)
        path = path->key.parent;
    return path == outer;
}

/*
 * Spans that were not retained still count in their rows. An instance cannot have spent more time
 * outside a nested task than all instances of its row together did, so the rest was in that task.
 */
static void infer_missing_time(struct slow_analysis *analysis)
{
    const struct path_timing *const root = analysis->root;
    const double duration_ns = (double)slow_duration_ns(analysis->slow);
    double row_ns = (double)root->life.totals.sum_ns;
    if ((double)root->life.max_ns * (1 + PERCENTILE_ERROR) < duration_ns)
        return; /* The sums do not include this instance. */
    VEC_EACH (task, &process_now(analysis->process)->open)
        row_ns += task->path->merged == root->path ? (double)task->age_ns : 0;

    MAP_EACH (struct path_timing, timing, &analysis->timings) {
        const double min_ns = duration_ns - MAX(row_ns - (double)timing->life.totals.sum_ns, 0);
        if (timing != root && min_ns > timing->inside_ns && is_nested_in(timing->path, root->path))
            timing->all_ns = timing->inside_ns = min_ns;
    }
}

/* Compares paths and not single spans, so that a hundred queries in place of one are found too. */
static void find_excesses(struct slow_analysis *analysis)
{
    struct path_timing *const root = analysis->root;
    root->all_ns = root->inside_ns = (double)slow_duration_ns(analysis->slow);
    MAP_EACH (struct path_timing, timing, &analysis->timings) {
        const double in_one_instance =
            (double)timing->life.totals.count / (double)MAX(root->life.totals.count, 1);
        const double inside = timing->inside_ns / MAX(timing->all_ns, 1);
        /* A part that only slow instances have is all excess. */
        timing->excess_ns = timing->inside_ns - (double)timing->median_ns * inside *
                                                    (in_one_instance < 0.5 ? 0 : in_one_instance);
        timing->own_excess_ns += timing->excess_ns;
        if (timing->above)
            timing->above->own_excess_ns -= timing->excess_ns;
    }
}

/* How much of what looks like the instance's own excess may be in parts that are not known. */
static double uncertain_ns(const struct slow_analysis *analysis)
{
    const struct slow_instance *const slow = analysis->slow;
    double ns = MAX(analysis->root->own_excess_ns, 0);
    if (slow->spans_uncounted)
        return ns;
    if (!analysis->span_count)
        return slow->spans_missing || !path_kind(slow->path)->nests ? ns : 0;
    /* The longest spans are retained, so no missing span is longer than any retained one. */
    for (size_t i = 0; i < analysis->span_count; i++)
        ns = MIN(ns, (double)slow->spans_missing *
                         (double)(analysis->spans[i].end_ns - analysis->spans[i].begin_ns));
    return ns;
}

/* How much longer it ran, and waited for a CPU, than an instance of its row usually does. */
struct state_excess {
    double cpu_ns, ready_ns, usual_cpu_ns;
};

static struct state_excess find_state_excess(const struct slow_analysis *analysis)
{
    const struct totals totals = slow_totals(analysis->slow);
    struct totals others = analysis->root->life.totals;
    totals_subtract(&others, &totals);
    const struct split own = totals_split(&totals), usual = totals_split(&others);
    const double scale = (double)analysis->root->median_ns / (double)MAX(others.sum_ns, 1);
    return (struct state_excess){(double)own.cpu_ns - scale * (double)usual.cpu_ns,
                                 (double)own.ready_ns - scale * (double)usual.ready_ns,
                                 scale * (double)usual.cpu_ns};
}

static void find_cause(struct slow_analysis *analysis)
{
    static const double negligible = 0.02;
    struct waterfall *const waterfall = analysis->waterfall;
    struct path_timing *const root = analysis->root;
    if (root->excess_ns <= (double)root->median_ns * PERCENTILE_ERROR)
        return;
    const double unknown_ns = uncertain_ns(analysis);
    root->own_excess_ns -= unknown_ns;
    const struct path_timing *worst = root;
    MAP_EACH (const struct path_timing, timing, &analysis->timings)
        if (timing->own_excess_ns > worst->own_excess_ns)
            worst = timing;

    /* On a busy machine, a part that does far more work also waits more. The work is the cause. */
    const struct state_excess more = find_state_excess(analysis);
    const bool part_did_more =
        worst != root && more.cpu_ns > MAX(more.usual_cpu_ns, negligible * root->excess_ns);
    if (more.ready_ns > root->excess_ns / 2 && !part_did_more) {
        waterfall->cause = CAUSE_CPU_WAIT;
        waterfall->culprit_share = MIN(more.ready_ns / root->excess_ns, 1);
    } else if (unknown_ns > worst->own_excess_ns) {
        waterfall->cause = CAUSE_UNKNOWN;
    } else {
        waterfall->cause = worst == root ? CAUSE_OWN_TIME : CAUSE_PART;
        waterfall->culprit = worst->path;
        waterfall->culprit_share = MIN(worst->own_excess_ns / root->excess_ns, 1);
        waterfall->is_lower_bound = unknown_ns > negligible * root->excess_ns;
    }
}

void culprit_find(struct slow_analysis *analysis)
{
    if (analysis->slow->spans_missing || analysis->slow->spans_uncounted)
        infer_missing_time(analysis);
    find_excesses(analysis);
    find_cause(analysis);
}
