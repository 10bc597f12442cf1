#include "model/findings/culprit.h"

#include "model/findings/excess.h"

struct culprit culprit_of(const struct waterfall *waterfall, const struct slow_instance *slow)
{
    static const double negligible_share = 0.02;
    const double excess_ns = waterfall->excess_ns;
    if (excess_ns <= (double)waterfall->usual_ns * PERCENTILE_ERROR)
        return (struct culprit){.cause = CAUSE_NONE};

    /* A usual instance takes the median time, divided as that of all the others is. */
    const struct totals totals = slow_totals(slow);
    const struct split own = totals_split(&totals), usual = totals_split(&waterfall->others);
    const double scale = (double)waterfall->usual_ns / (double)MAX(waterfall->others.sum_ns, 1);
    const double more_ready_ns =
        MIN((double)own.ready_ns - scale * (double)usual.ready_ns, excess_ns);
    if (excess_is_cpu_wait(excess_ns, more_ready_ns, (double)own.cpu_ns,
                           scale * (double)usual.cpu_ns))
        return (struct culprit){CAUSE_CPU_WAIT, .ns = more_ready_ns,
                                .share = more_ready_ns / excess_ns};
    if (waterfall->unknown_ns > waterfall->grown_ns)
        return (struct culprit){.cause = CAUSE_UNKNOWN};
    const double grown_ns = MIN(waterfall->grown_ns, excess_ns);
    return (struct culprit){waterfall->grown == slow->path->merged ? CAUSE_OWN_TIME : CAUSE_PART,
                            waterfall->grown, grown_ns, grown_ns / excess_ns,
                            waterfall->unknown_ns > negligible_share * excess_ns};
}

struct culprit culprit_find(const struct retained_instance *instance)
{
    struct waterfall waterfall;
    waterfall_build(&waterfall, instance);
    const struct culprit culprit = culprit_of(&waterfall, instance->slow);
    waterfall_free(&waterfall);
    return culprit;
}

const char *culprit_name(const struct culprit *culprit)
{
    switch (culprit->cause) {
    case CAUSE_CPU_WAIT:
        return "waiting for a CPU";
    case CAUSE_OWN_TIME:
        return path_kind(culprit->path)->nests ? "its own time" : "time between its parts";
    case CAUSE_PART:
        return culprit->path->title;
    default:
        return NULL;
    }
}

char *culprit_explain(const struct waterfall *waterfall, const struct slow_instance *slow)
{
    const struct culprit culprit = culprit_of(waterfall, slow);
    if (culprit.cause == CAUSE_NONE)
        return xstrcopy("it took no longer than usual");
    if (culprit.cause == CAUSE_UNKNOWN)
        return xprintf("the cause is not known, since %s",
                       slow->spans_missing || slow->spans_uncounted
                           ? "not all of its parts were kept"
                           : "no tasks within it are known");
    return xprintf("%s explains %s%.0f%% of the excess", culprit_name(&culprit),
                   culprit.is_lower_bound ? "at least " : "", 100 * culprit.share);
}
