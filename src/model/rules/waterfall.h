/* The waterfall of a slow instance: its descendants, each beside its usual time, and the cause. */
#pragma once

#include "model/query/slowest.h"

struct waterfall_part {
    const struct slow_span *span;
    size_t id, parent_id; /* from 1; a parent of zero is the instance itself */
    unsigned depth;       /* 1 for a child of the instance */
    uint64_t usual_ns;    /* its path's median; zero if unknown */
};

/* What made an instance slower than usual. */
enum slow_cause {
    CAUSE_NONE,    /* it was not slower */
    CAUSE_UNKNOWN, /* most of the excess may lie in parts that are not known */
    CAUSE_CPU_WAIT,
    CAUSE_OWN_TIME,
    CAUSE_PART,
};

struct waterfall {
    VEC(struct waterfall_part) parts; /* parents first, and siblings in order of time */
    uint64_t usual_ns;                /* of the instance */

    enum slow_cause cause;
    const struct path *culprit; /* for the last two causes, the path whose own time grew most */
    double culprit_share;       /* the cause's share of the instance's time beyond its usual */
    bool is_lower_bound;        /* parts that were not kept may add to that share */

    VEC(struct slow_span) enclosed; /* what the parts of a frame or a region point to */
};

void waterfall_build(struct waterfall *waterfall, const struct retained_instance *instance);
void waterfall_free(struct waterfall *waterfall);
/* "lock wait", "its own time" or the like. Null if there is no cause, or it is not known. */
const char *waterfall_cause_name(const struct waterfall *waterfall);
/* "lock wait explains 96% of the excess". Allocated. */
char *waterfall_explain(const struct waterfall *waterfall,
                        const struct retained_instance *instance);
/* Whether a span is of the task that is blamed, and took clearly longer than `usual_ns`. */
bool waterfall_blames(const struct waterfall *waterfall, const struct slow_span *span,
                      uint64_t usual_ns);
