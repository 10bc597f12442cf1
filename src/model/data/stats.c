#include "model/data/stats.h"

#include <math.h>

_Static_assert(BUCKETS <= 1 << 12, "an index fits its field");

static void add_to_bucket(struct bucket *bucket, uint64_t count)
{
    *bucket = bucket_of(bucket->index, add_saturating(bucket->count, count));
}

void histogram_append(histogram *buckets, size_t first, uint32_t index, uint64_t count)
{
    if (buckets->count > first && vec_last(buckets)->index == index)
        add_to_bucket(vec_last(buckets), count);
    else
        *vec_push(buckets, (struct bucket){0}) = bucket_of(index, count);
}

/* Adds to the buckets that `into` already has. Returns how many buckets it lacks. */
static size_t add_to_existing(histogram *into, const histogram *more)
{
    /* The position of each bucket index in `into`. A lookup is much faster than a search. */
    static _Thread_local uint16_t positions[1 << 12];
    struct bucket *const items = into->items;
    const size_t count = into->count;
    for (size_t at = 0; at < count; at++)
        positions[items[at].index] = (uint16_t)at;

    size_t missing = 0;
    VEC_EACH (bucket, more) {
        const size_t at = positions[bucket->index];
        if (at < count && items[at].index == bucket->index)
            add_to_bucket(&items[at], bucket->count);
        else
            missing++;
    }
    return missing;
}

static void histogram_add(histogram *into, const histogram *more)
{
    if (!into->count) {
        vec_append(into, more->items, more->count);
        return;
    }
    size_t missing = add_to_existing(into, more);
    if (!missing)
        return;

    size_t old = into->count;
    vec_reserve(into, old + missing);
    into->count += missing;
    for (size_t from = more->count; missing > 0; from--) {
        const struct bucket *const bucket = &more->items[from - 1];
        for (; old > 0 && into->items[old - 1].index > bucket->index; old--)
            into->items[old - 1 + missing] = into->items[old - 1];
        if (old == 0 || into->items[old - 1].index != bucket->index)
            into->items[old + --missing] = *bucket;
    }
}

static bool is_empty(const struct stats *stats)
{
    return stats->totals.count == 0 && stats->min_ns == 0 && stats->max_ns == 0;
}

void stats_add(struct stats *stats, const struct stats *more)
{
    if (!is_empty(more)) {
        stats->min_ns = is_empty(stats) ? more->min_ns : MIN(stats->min_ns, more->min_ns);
        stats->max_ns = MAX(stats->max_ns, more->max_ns);
    }
    totals_add(&stats->totals, &more->totals);
    if (more->histogram.count)
        histogram_add(&stats->histogram, &more->histogram);
}

void stats_subtract(struct stats *stats, const struct stats *less)
{
    totals_subtract(&stats->totals, &less->totals);

    size_t kept = 0, at = 0;
    const histogram *const taken = &less->histogram;
    VEC_EACH (bucket, &stats->histogram) {
        while (at < taken->count && taken->items[at].index < bucket->index)
            at++;
        if (at < taken->count && taken->items[at].index == bucket->index)
            *bucket =
                bucket_of(bucket->index, amount_subtract(bucket->count, taken->items[at].count));
        if (bucket->count)
            stats->histogram.items[kept++] = *bucket;
    }
    stats->histogram.count = kept;
}

void stats_clear(struct stats *stats)
{
    *stats = (struct stats){.histogram = stats->histogram};
    stats->histogram.count = 0;
}

void stats_free(struct stats *stats)
{
    vec_free(&stats->histogram);
    stats_clear(stats);
}

static uint64_t within_extremes(const struct stats *stats, uint64_t ns)
{
    return CLAMP(ns, stats_min_ns(stats), stats->max_ns);
}

void stats_estimate_extremes(struct stats *stats)
{
    if (!stats->totals.count)
        return;
    const uint64_t mean_ns = stats_mean_ns(stats);
    uint64_t min_ns = mean_ns, max_ns = mean_ns;
    if (stats->histogram.count && stats->totals.count > 1) {
        min_ns = MIN(min_ns, within_extremes(stats, bucket_ns(stats->histogram.items)));
        max_ns = MAX(max_ns, within_extremes(stats, bucket_ns(vec_last(&stats->histogram))));
    }
    stats->min_ns = min_ns;
    stats->max_ns = max_ns;
}

uint64_t stats_mean_ns(const struct stats *stats)
{
    return (stats->totals.sum_ns + stats->totals.count / 2) / stats->totals.count;
}

uint64_t stats_min_ns(const struct stats *stats)
{
    return MIN(stats->min_ns, stats->max_ns);
}

static double histogram_count(const struct stats *stats)
{
    double count = 0;
    VEC_EACH (bucket, &stats->histogram)
        count += (double)bucket->count;
    return count;
}

double stats_histogram_coverage(const struct stats *stats)
{
    return histogram_count(stats) / (double)MAX(stats->totals.count, 1);
}

uint64_t stats_percentile_ns(const struct stats *stats, double share)
{
    /* The nearest-rank method. The 1e-9 keeps a rounding error from raising the rank by one. */
    const double counted = histogram_count(stats);
    double rank = ceil(share * counted - 1e-9);
    if (rank >= counted && counted >= (double)stats->totals.count)
        return stats->max_ns;
    VEC_EACH (bucket, &stats->histogram)
        if ((rank -= (double)bucket->count) <= 0)
            return within_extremes(stats, bucket_ns(bucket));
    return stats_mean_ns(stats);
}

double stats_share_below(const struct stats *stats, uint64_t ns)
{
    double below = 0;
    VEC_EACH (bucket, &stats->histogram)
        if ((double)bucket_ns(bucket) * (1 + PERCENTILE_ERROR) < (double)ns)
            below += (double)bucket->count;
    return below > 0 ? below / histogram_count(stats) : 0;
}
