/*
 * Turns a row's samples into time. Sampling may have covered only a part of the window, or only one
 * state, so the samples of each state are scaled to the time that the collector measured in it.
 */
#pragma once

#include "model/query/calls.h"

/* The measured time for each sampled nanosecond. Ready time goes with running. */
struct estimate {
    double awake, blocked;
    struct split unsampled; /* the row's own time in the states that have no sample */
};

/* `root` is the row's in a call tree, and may be null. */
struct estimate estimate_for(const struct row *row, const struct call *root);
struct split estimate_split(const struct estimate *estimate, const struct totals *samples);

static inline uint64_t split_sum_ns(struct split split)
{
    return split.cpu_ns + split.ready_ns + split.blocked_ns;
}
