#include "model/data/stats.h"
#include "segment/layout.h"
#include "support/harness.h"

SUITE(stats);

static void add_duration(struct stats *stats, uint64_t ns)
{
    struct bucket bucket = bucket_of(log_bucket(ns, BUCKET_BITS), 1);
    stats_add(stats, &(struct stats){{1, .sum_ns = ns}, ns, ns, .histogram = {&bucket, 1, 1}});
}

Test(stats, both_histograms_together_stay_within_seven_percent)
{
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        const uint64_t ticks =
            200 + random_below(&seed, UINT64_C(1) << (1 + random_below(&seed, 39)));
        const double ns_per_tick = 0.2 + (double)random_below(&seed, 801) / 1000;
        const uint64_t coarse =
            log_bucket_value(log_bucket(ticks, SEG_BUCKET_BITS), SEG_BUCKET_BITS);
        const uint64_t shown = log_bucket_value(
            log_bucket((uint64_t)((double)coarse * ns_per_tick + 0.5), BUCKET_BITS), BUCKET_BITS);
        const double ratio = (double)shown / ((double)ticks * ns_per_tick);
        if (ratio < 0.93 || ratio > 1.07)
            cr_assert_fail("%g for %llu ticks", ratio, (unsigned long long)ticks);
    }
    assert_between(log_bucket(UINT64_MAX, SEG_BUCKET_BITS), 0,
                   SEG_HISTOGRAM_BLOCKS * SEG_BLOCK_BUCKETS - 1);
    assert_between(log_bucket(AMOUNT_MAX, BUCKET_BITS), 0, BUCKETS - 1);
}

Test(stats, taking_away_undoes_adding)
{
    struct stats base = {0}, more = {0}, sum = {0};
    uint64_t seed = 2;
    for (int i = 0; i < 3000; i++)
        add_duration(i % 3 ? &base : &more,
                     random_below(&seed, UINT64_C(1) << random_below(&seed, 30)));
    stats_add(&sum, &more);
    stats_add(&sum, &base);
    assert_is(sum.totals.count, 3000);
    stats_subtract(&sum, &more);

    assert_is(sum.totals.sum_ns, base.totals.sum_ns);
    assert_is(sum.histogram.count, base.histogram.count);
    for (size_t i = 0; i < base.histogram.count; i++) {
        assert_is(sum.histogram.items[i].index, base.histogram.items[i].index);
        assert_is(sum.histogram.items[i].count, base.histogram.items[i].count);
    }
    stats_free(&base);
    stats_free(&more);
    stats_free(&sum);
}

Test(stats, a_percentile_is_the_nearest_rank)
{
    struct stats stats = {0};
    for (int i = 0; i < 99; i++)
        add_duration(&stats, 50);
    add_duration(&stats, 1000001);
    assert_is(stats_percentile_ns(&stats, 0.99), 50);
    assert_is(stats_percentile_ns(&stats, 0.999), 1000001);
    stats_free(&stats);
}
