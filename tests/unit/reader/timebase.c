/* The viewer's clock, and the conversions from a segment's clocks to it. */
#include "reader/system/timebase.h"

#include "segment/ticks.h"
#include "support/harness.h"

#define ONE_NS_PER_TICK (UINT64_C(1) << 48)

Test(timebase, now_never_repeats_and_starts_at_the_wall_clock)
{
    const int64_t before_ns = clock_read_ns(CLOCK_REALTIME);
    int64_t last_ns = timebase_now();
    assert_between(last_ns, before_ns - NS_PER_MS, clock_read_ns(CLOCK_REALTIME) + NS_PER_MS);
    for (int i = 0; i < 10000; i++) {
        const int64_t now_ns = timebase_now();
        cr_assert_gt(now_ns, last_ns);
        last_ns = now_ns;
    }
}

Test(timebase, the_monotonic_clock_maps_to_the_same_timeline)
{
    const int64_t before_ns = timebase_now();
    const uint64_t reading = (uint64_t)clock_read_ns(CLOCK_MONOTONIC);
    const int64_t after_ns = timebase_now();
    assert_between(ticks_to_time(timebase_conversion(SEG_CLOCK_MONOTONIC), reading),
                   before_ns - NS_PER_MS, after_ns + NS_PER_MS);
}

Test(timebase, a_conversion_runs_both_ways_from_its_origin)
{
    const struct clock_conversion conversion = {1000, 5000, ONE_NS_PER_TICK / 4};
    assert_is(ticks_to_time(&conversion, 1400), 5100);
    assert_is(ticks_to_time(&conversion, 600), 4900);
    assert_is(ticks_to_duration(&conversion, 9), 2);
    assert_is(ticks_to_duration(&conversion, 11), 3);
}

Test(timebase, absurd_readings_stay_within_bounds)
{
    const struct clock_conversion conversion = {0, 5000, ONE_NS_PER_TICK << 12};
    assert_is(ticks_to_time(&conversion, INT64_MAX), TIME_MAX);
    assert_is(ticks_to_time(&conversion, UINT64_MAX - 1000), 0);
    cr_assert_eq(ticks_to_duration(&conversion, UINT64_MAX), AMOUNT_MAX);
}

Test(timebase, a_conversion_keeps_the_order_of_ticks)
{
    uint64_t seed = 7;
    for (int i = 0; i < 10000; i++) {
        const struct clock_conversion conversion = {random_below(&seed, UINT64_C(1) << 50),
                                                    INT64_C(1) << 60,
                                                    random_below(&seed, 2 * ONE_NS_PER_TICK)};
        const uint64_t ticks = random_below(&seed, UINT64_C(1) << 50);
        const uint64_t length = random_below(&seed, 1000);
        const int64_t ns =
            ticks_to_time(&conversion, ticks + length) - ticks_to_time(&conversion, ticks);
        cr_assert_geq(ns, 0);
        assert_between(ns - (int64_t)ticks_to_duration(&conversion, length), -1, 1);
    }
}

Test(timebase, a_segment_of_a_past_boot_brings_its_own_rate)
{
    struct seg_identity identity = {.clock = SEG_CLOCK_TSC,
                                    .start_ticks = 8000,
                                    .start_monotonic_ns = 300,
                                    .start_wall_ns = 1000000};
    struct clock_conversion ticks, monotonic;
    timebase_of_past_boot(&identity, 12000, 1300, &ticks, &monotonic);
    assert_is(ticks_to_time(&ticks, 16000), 1002000);
    assert_is(ticks_to_time(&monotonic, 2300), 1002000);

    identity.clock = SEG_CLOCK_MONOTONIC;
    timebase_of_past_boot(&identity, 0, 0, &ticks, &monotonic);
    assert_is(ticks_to_time(&ticks, 2300), 1002000);
}
