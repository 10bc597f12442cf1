/* Totals, extremes and a histogram of a set of instances. Sets can be added and subtracted. */
#pragma once

#include "segment/measures.h"
#include "segment/terms.h"
#include "util/vec.h"

/* An amount is a count or a time. Sums saturate here, to fit the integers of JSON and SQLite. */
#define AMOUNT_MAX ((uint64_t)INT64_MAX)

static inline uint64_t amount_add(uint64_t a, uint64_t b)
{
    return MIN(add_saturating(a, b), AMOUNT_MAX);
}

static inline uint64_t amount_subtract(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* The count, duration and measures of a set of instances. */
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

/* How a set's `sum_ns` divides into running, waiting for a CPU (ready) and sleeping (blocked). */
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

/* The mean duration without waits for a CPU, which come and go with the machine's load. */
static inline double totals_own_mean_ns(const struct totals *totals)
{
    return (double)(totals->sum_ns - totals_split(totals).ready_ns) / (double)MAX(totals->count, 1);
}

static inline double totals_mean_ns(const struct totals *totals)
{
    return (double)totals->sum_ns / (double)MAX(totals->count, 1);
}

/* Whether these instances waited so long for a CPU that the machine is to blame. */
static inline bool totals_are_starved(const struct totals *totals)
{
    const uint64_t min_ready_ns = 100000000;
    const struct split split = totals_split(totals);
    return split.ready_ns >= min_ready_ns && split.ready_ns >= split.cpu_ns / 3 &&
           split.ready_ns >= totals->sum_ns / 10;
}

/* "running", "ready" or "blocked": whichever is largest. */
static inline const char *split_main_state(struct split split)
{
    if (split.cpu_ns >= split.ready_ns && split.cpu_ns >= split.blocked_ns)
        return "running";
    return split.ready_ns > split.blocked_ns ? "ready" : "blocked";
}

/*
 * Each power of two has 2^BUCKET_BITS buckets. That is finer than in the collector, so converting
 * its buckets from ticks to nanoseconds adds under 1% to their error of 5.9%.
 */
enum { BUCKET_BITS = 6, BUCKETS = (64 - BUCKET_BITS) << BUCKET_BITS };
#define PERCENTILE_ERROR 0.07

#define NO_MIN AMOUNT_MAX /* as `min_ns`: no minimum is known */
#define BUCKET_COUNT_MAX ((UINT64_C(1) << 52) - 1)

/* Packed into 64 bits, since the viewer spends most of its time on histograms. Counts saturate. */
struct bucket {
    uint64_t count : 52;
    uint64_t index : 12; /* log_bucket(duration_ns, BUCKET_BITS) */
};

static inline struct bucket bucket_of(uint64_t index, uint64_t count)
{
    const uint64_t clamped = MIN(count, BUCKET_COUNT_MAX);
    return (struct bucket){clamped & BUCKET_COUNT_MAX, index & 0xfff};
}

/* Only the buckets in use, in order. */
typedef VEC(struct bucket) histogram;

/* All zeros is the empty set. */
struct stats {
    struct totals totals;
    uint64_t min_ns, max_ns; /* after stats_subtract these are only bounds */
    histogram histogram;
};

static inline uint64_t bucket_ns(const struct bucket *bucket)
{
    return log_bucket_value((unsigned)bucket->index, BUCKET_BITS);
}

/* Appends a bucket, or adds to the last if that has the same index and is not before `first`. */
void histogram_append(histogram *buckets, size_t first, uint32_t index, uint64_t count);

void stats_add(struct stats *stats, const struct stats *more);
void stats_subtract(struct stats *stats, const struct stats *less);
void stats_clear(struct stats *stats);
void stats_free(struct stats *stats);

/* Estimates min and max from the histogram, since subtraction cannot maintain them. */
void stats_estimate_extremes(struct stats *stats);

/* The instances in the histogram, as a share of the count. */
double stats_histogram_coverage(const struct stats *stats);

/* These need a count above zero. */
uint64_t stats_mean_ns(const struct stats *stats);
uint64_t stats_min_ns(const struct stats *stats);
uint64_t stats_percentile_ns(const struct stats *stats, double share);

/* The share of the instances that took less than `ns`. */
double stats_share_below(const struct stats *stats, uint64_t ns);
