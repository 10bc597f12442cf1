/* One step of a process's history: its state at a moment, and the changes since the step before. */
#pragma once

#include "model/data/update.h"
#include "model/history/packed.h"

struct accumulated_path {
    const struct path *path;
    struct stats stats;
};

/* Scratch space for summing changes by path. A session has one, and reuses its memory. */
struct accumulator {
    VEC(struct accumulated_path) sums; /* those past `used` only keep their memory */
    size_t used;
    VEC(uint32_t) positions; /* by a path's id: its sum's index plus one, or zero */
    struct unpacking unpacking;
};

void accumulator_add(struct accumulator *accumulator, const struct path *path,
                     const struct stats *stats);
/* Packs the sums as a thread's changes, in order of first appearance, and starts afresh. */
void accumulator_drain(struct accumulator *accumulator, struct packed *packed, uint32_t thread);
void accumulator_free(struct accumulator *accumulator);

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
