/* One step of a process's history: its state at a moment, and the changes since the step before. */
#pragma once

#include "model/data/update.h"
#include "model/history/accumulator.h"

struct interval {
    struct snapshot snapshot;
    struct packed changes;
    struct packed summed; /* `changes` summed over threads; empty unless much smaller */
};

/* The changes, for a caller that does not need them by thread. */
static inline const struct packed *interval_summed(const struct interval *interval)
{
    return interval->summed.data.count ? &interval->summed : &interval->changes;
}

/* Completes an interval. The accumulator must hold all of its changes or none, and is emptied. */
void interval_seal(struct interval *interval, struct accumulator *accumulator);

size_t interval_bytes(const struct interval *interval);
void interval_free(struct interval *interval);
