/* The waterfall of a slow instance: its descendants, each beside its usual time. */
#pragma once

#include "model/query/slowest.h"

struct waterfall_part {
    const struct slow_span *span;
    size_t id, parent_id; /* from 1; a parent of zero is the instance itself */
    unsigned depth;       /* 1 for a child of the instance */
    uint64_t usual_ns;    /* its path's median; zero if unknown */
};

struct waterfall {
    VEC(struct waterfall_part) parts; /* parents first, and siblings in order of time */
    uint64_t usual_ns;                /* of the instance */
    struct totals others;             /* the other instances of its row */

    double excess_ns;         /* the instance's time beyond its usual */
    const struct path *grown; /* the path whose self time grew most, which may be the instance's */
    double grown_ns;
    double unknown_ns; /* how much of the excess may lie in parts that are not known */

    VEC(struct slow_span) enclosed; /* what the parts of a frame or a region point to */
};

void waterfall_build(struct waterfall *waterfall, const struct retained_instance *instance);
void waterfall_free(struct waterfall *waterfall);
