/*
 * The viewer's clock: nanoseconds since the epoch, advancing with the kernel's clock source. A
 * target stores raw ticks of the TSC or of CLOCK_MONOTONIC. Each of those is converted by a fixed
 * offset and rate, so spans that nested in ticks still nest in nanoseconds.
 *
 * This clock never jumps. When the wall clock does, the difference goes to util/wall_clock.h.
 */
#pragma once

#include "model/data/update.h"
#include "segment/layout.h"

__extension__ typedef __int128 wide_int;

enum { RATE_FRACTION_BITS = 48 };

struct clock_conversion {
    uint64_t origin_ticks;
    int64_t origin_ns;
    uint64_t ns_per_tick; /* in fixed point, with RATE_FRACTION_BITS after the point */
};

/* The first call takes a few milliseconds, to measure the TSC. Never gives the same time twice. */
int64_t timebase_now(void);
/* The time at which CLOCK_BOOTTIME had this reading. */
static inline int64_t timebase_from_boot(int64_t boot_ns)
{
    const int64_t age_ns = clock_read_ns(CLOCK_BOOTTIME) - boot_ns;
    return timebase_now() - MAX(age_ns, 0);
}

const struct clock_conversion *timebase_conversion(enum seg_clock clock);

/* Conversions for a segment of an earlier boot, from its clock readings at its start and later. */
void timebase_of_past_boot(const struct seg_identity *identity, uint64_t later_ticks,
                           int64_t later_monotonic_ns, struct clock_conversion *ticks,
                           struct clock_conversion *monotonic);

static inline int64_t ticks_to_time(const struct clock_conversion *conversion, uint64_t ticks)
{
    const wide_int elapsed = (int64_t)(ticks - conversion->origin_ticks);
    const wide_int ns =
        conversion->origin_ns + (elapsed * conversion->ns_per_tick >> RATE_FRACTION_BITS);
    return (int64_t)CLAMP(ns, 0, TIME_MAX);
}

static inline uint64_t ticks_to_duration(const struct clock_conversion *conversion, uint64_t ticks)
{
    const wide_int half = (wide_int)1 << (RATE_FRACTION_BITS - 1);
    const wide_int ns = ((wide_int)ticks * conversion->ns_per_tick + half) >> RATE_FRACTION_BITS;
    return (uint64_t)MIN(ns, AMOUNT_MAX);
}
