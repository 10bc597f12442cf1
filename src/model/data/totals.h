/* The count, duration and measures of a set of instances, with saturating arithmetic. */
#pragma once

#include "segment/measures.h"
#include "segment/terms.h"
#include "util/vec.h"

/* Sums stop here, which keeps them within what JSON readers and SQLite take for an integer. */
#define AMOUNT_MAX ((uint64_t)INT64_MAX)

static inline uint64_t amount_add(uint64_t a, uint64_t b)
{
    return MIN(add_saturating(a, b), AMOUNT_MAX);
}

static inline uint64_t amount_subtract(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

struct totals {
    uint64_t count, sum_ns;
    union measures measures;
};

static inline void totals_add(struct totals *totals, const struct totals *more)
{
    totals->count = amount_add(totals->count, more->count);
    totals->sum_ns = amount_add(totals->sum_ns, more->sum_ns);
    for (int i = 0; i < MEASURE_COUNT; i++)
        totals->measures.all[i] = amount_add(totals->measures.all[i], more->measures.all[i]);
}

static inline void totals_subtract(struct totals *totals, const struct totals *less)
{
    totals->count = amount_subtract(totals->count, less->count);
    totals->sum_ns = amount_subtract(totals->sum_ns, less->sum_ns);
    for (int i = 0; i < MEASURE_COUNT; i++)
        totals->measures.all[i] = amount_subtract(totals->measures.all[i], less->measures.all[i]);
}

/* Where the time of a set went. The three add up to its `sum_ns`. */
struct split {
    bool is_known;
    uint64_t cpu_ns, ready_ns, blocked_ns;
};

/* Unknown unless the collector read CPU time for practically all of the set. */
static inline struct split totals_split(const struct totals *totals)
{
    const union measures *const measures = &totals->measures;
    const uint64_t all_ns = totals->sum_ns;
    if (!measures->measured_ns || measures->measured_ns < all_ns - all_ns / 100)
        return (struct split){0};

    /* Short waits are estimates, so together they can come to a little more than the whole. */
    const uint64_t blocked_ns = MIN(measures->blocked_ns, all_ns);
    const uint64_t ready_ns = MIN(measures->ready_ns, all_ns - blocked_ns);
    return (struct split){true, all_ns - blocked_ns - ready_ns, ready_ns, blocked_ns};
}

/* "running", "ready" or "blocked": whichever is largest. */
static inline const char *split_main_state(struct split split)
{
    if (split.cpu_ns >= split.ready_ns && split.cpu_ns >= split.blocked_ns)
        return "running";
    return split.ready_ns > split.blocked_ns ? "ready" : "blocked";
}
