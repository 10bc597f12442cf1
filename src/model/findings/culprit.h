/*
 * The first step in judging a slow instance: what was measured says whether a wait for a CPU, one
 * of its parts, or its own time made it slow. instance.h goes on from there with samples.
 */
#pragma once

#include "model/query/waterfall.h"

enum slow_cause {
    CAUSE_NONE,    /* it was not slower */
    CAUSE_UNKNOWN, /* most of the excess may lie in parts that are not known */
    CAUSE_CPU_WAIT,
    CAUSE_OWN_TIME,
    CAUSE_PART,
};

struct culprit {
    enum slow_cause cause;
    const struct path *path; /* set for the last two causes */
    double ns, share;        /* of the instance's time beyond its usual */
    bool is_lower_bound;     /* parts that were not kept may add to that share */
};

struct culprit culprit_of(const struct waterfall *waterfall, const struct slow_instance *slow);
/* The same, for a caller that needs no waterfall. */
struct culprit culprit_find(const struct retained_instance *instance);

/* "lock wait", "its own time" or the like. Null if there is no cause, or it is not known. */
const char *culprit_name(const struct culprit *culprit);
/* "lock wait explains 96% of the excess". Allocated. */
char *culprit_explain(const struct waterfall *waterfall, const struct slow_instance *slow);
