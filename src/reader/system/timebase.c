#include "reader/system/timebase.h"

#include "segment/ticks.h"
#include "util/wall_clock.h"

enum { CALIBRATION_NS = 4000000, MAX_DRIFT_NS = 100000, MAX_WALL_DRIFT_NS = 100000000 };

#define ONE_NS_PER_TICK (UINT64_C(1) << RATE_FRACTION_BITS)

static struct clock_conversion conversions[2];
static enum seg_clock primary; /* gives the time; the other clock is kept in step with it */
static int64_t last_ns;

/* Capped at 4,096 ns a tick, so that products fit. */
static uint64_t rate_of(uint64_t ns, uint64_t ticks)
{
    const wide_int rate = ticks ? ((wide_int)ns << RATE_FRACTION_BITS) / ticks : ONE_NS_PER_TICK;
    return (uint64_t)MIN(rate, (wide_int)ONE_NS_PER_TICK << 12);
}

static void calibrate(void)
{
    const struct clock_pair first = clock_pair_read();
    struct clock_pair second = first;
    while (HAVE_TSC && second.monotonic_ns - first.monotonic_ns < CALIBRATION_NS) {
        nanosleep(&(struct timespec){.tv_nsec = CALIBRATION_NS}, NULL);
        second = clock_pair_read();
    }
    const int64_t wall_ns = clock_read_ns(CLOCK_REALTIME);
    conversions[SEG_CLOCK_MONOTONIC] =
        (struct clock_conversion){(uint64_t)second.monotonic_ns, wall_ns, ONE_NS_PER_TICK};
    conversions[SEG_CLOCK_TSC] = (struct clock_conversion){
        second.tsc, wall_ns,
        rate_of((uint64_t)(second.monotonic_ns - first.monotonic_ns), second.tsc - first.tsc)};
    primary = tsc_is_trusted() ? SEG_CLOCK_TSC : SEG_CLOCK_MONOTONIC;
}

/* The wall clock is read before and after `now_ns`, so a preemption is not taken for a jump. */
static void follow_wall_clock(int64_t wall_before_ns, int64_t now_ns, int64_t wall_after_ns)
{
    const int64_t expected_ns = wall_clock_at(now_ns);
    if (expected_ns < wall_before_ns - MAX_WALL_DRIFT_NS ||
        expected_ns > wall_after_ns + MAX_WALL_DRIFT_NS)
        wall_clock_set_offset(now_ns, wall_after_ns - now_ns);
}

int64_t timebase_now(void)
{
    if (!last_ns)
        calibrate();

    const int64_t wall_before_ns = clock_read_ns(CLOCK_REALTIME);
    const struct clock_pair pair = clock_pair_read();
    const uint64_t ticks[] = {
        [SEG_CLOCK_MONOTONIC] = (uint64_t)pair.monotonic_ns, [SEG_CLOCK_TSC] = pair.tsc};
    /* A suspend can reset the TSC. */
    if (ticks_to_time(&conversions[primary], ticks[primary]) < last_ns - NS_PER_SECOND)
        conversions[primary] =
            (struct clock_conversion){ticks[primary], last_ns, conversions[primary].ns_per_tick};
    const int64_t now_ns = ticks_to_time(&conversions[primary], ticks[primary]);
    follow_wall_clock(wall_before_ns, now_ns, clock_read_ns(CLOCK_REALTIME));

    /* The two clocks drift apart by some parts in a million. */
    struct clock_conversion *const secondary = &conversions[!primary];
    if (llabs(ticks_to_time(secondary, ticks[!primary]) - now_ns) > MAX_DRIFT_NS)
        *secondary = (struct clock_conversion){ticks[!primary], now_ns, secondary->ns_per_tick};
    return last_ns = MAX(now_ns, last_ns + 1);
}

const struct clock_conversion *timebase_conversion(enum seg_clock clock)
{
    if (!last_ns)
        timebase_now();
    return &conversions[clock];
}

void timebase_of_past_boot(const struct seg_identity *identity, uint64_t later_ticks,
                           int64_t later_monotonic_ns, struct clock_conversion *ticks,
                           struct clock_conversion *monotonic)
{
    const uint64_t start_ns = (uint64_t)identity->start_monotonic_ns;
    *monotonic = (struct clock_conversion){start_ns, identity->start_wall_ns, ONE_NS_PER_TICK};
    *ticks = *monotonic;
    if (identity->clock == SEG_CLOCK_TSC)
        *ticks = (struct clock_conversion){
            identity->start_ticks, identity->start_wall_ns,
            rate_of((uint64_t)later_monotonic_ns - start_ns, later_ticks - identity->start_ticks)};
}
