/* What waterfall.c works out about one slow instance, for culprit.c to judge. */
#pragma once

#include "model/history/process.h"

/* The time of one path in a slow instance, beside its usual time. */
struct path_timing {
    const struct path *path;
    struct path_timing *above; /* null for the instance's own path */
    struct stats life;         /* over the process's life */
    uint64_t median_ns;
    double all_ns, inside_ns; /* its spans here, and how much of them lies within the instance */
    double excess_ns;         /* its time here, less its usual time in one instance */
    double own_excess_ns;     /* the same, less that of the paths beneath it */
};

struct slow_analysis {
    struct waterfall *waterfall;
    const struct process *process;
    const struct slow_instance *slow;
    const struct slow_span *spans;
    size_t span_count;
    struct map timings; /* by merged path */
    struct path_timing *root;
};

/* Fills in the cause of the waterfall, once the paths have their medians and times. */
void culprit_find(struct slow_analysis *analysis);
