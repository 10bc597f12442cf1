/*
 * Totals, extremes and a histogram of a set of ended instances. Sets can be added and subtracted.
 */
#pragma once

#include "model/data/totals.h"

/*
 * Finer than the collector's buckets, so that moving a count from ticks to nanoseconds adds under
 * 1% to their 5.9% of error.
 */
enum { BUCKET_BITS = 6, BUCKETS = (64 - BUCKET_BITS) << BUCKET_BITS };
#define PERCENTILE_ERROR 0.07

#define NO_MIN AMOUNT_MAX
#define BUCKET_COUNT_MAX ((UINT64_C(1) << 52) - 1)

/* Packed into 64 bits, since the viewer spends most of its time on histograms. Counts saturate. */
struct bucket {
    uint64_t count : 52;
    uint64_t index : 12; /* log_bucket(duration_ns, BUCKET_BITS) */
};

static inline struct bucket bucket_of(uint64_t index, uint64_t count)
{
    const uint64_t held = MIN(count, BUCKET_COUNT_MAX);
    return (struct bucket){held & BUCKET_COUNT_MAX, index & 0xfff};
}

/* Only the buckets in use, in order. */
typedef VEC(struct bucket) histogram;

/* All zeros is the empty set. */
struct stats {
    struct totals totals;
    uint64_t min_ns, max_ns; /* subtraction leaves these too wide */
    histogram histogram;
};

static inline uint64_t bucket_ns(const struct bucket *bucket)
{
    return log_bucket_value((unsigned)bucket->index, BUCKET_BITS);
}

/* Adds to the end of a histogram, or to its last bucket if that has the same index. */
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
