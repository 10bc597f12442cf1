/* One step of a process's history: its state at a moment, and the changes since the step before. */
#pragma once

#include "model/data/update.h"
#include "model/history/pool.h"

struct interval {
    struct snapshot snapshot;
    struct packed changes;
    struct packed pooled; /* the same, summed over threads; empty unless that is much smaller */
};

/* The changes, for a caller that does not ask whose they are. */
static inline const struct packed *interval_pooled(const struct interval *interval)
{
    return interval->pooled.data.count ? &interval->pooled : &interval->changes;
}

/* Completes an interval. The pool must hold all of its changes or none, and is emptied. */
void interval_seal(struct interval *interval, struct pool *pool);

/* Adds its changes to an update, as the reader would have given them. */
void interval_add_changes(const struct interval *interval, struct pool *pool,
                          struct update *update);

size_t interval_bytes(const struct interval *interval);
void interval_free(struct interval *interval);
