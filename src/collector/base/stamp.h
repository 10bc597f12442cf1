/*
 * Reads and converts time. A tick is the unit of the collector's own clock, which is the TSC or
 * else CLOCK_MONOTONIC. A user clock is one that the program brings with it. A stamp is a time
 * together with its clock and how it was obtained.
 */
#pragma once

#include "collector/base/variables.h"
#include "segment/ticks.h"

enum { CLOCK_NS_PER_MS = 1000000 };

enum timestamp_source {
    STAMP_READ_LATER, /* not read yet, so that a begin can read the clock last */
    STAMP_FROM_CLOCK, /* from the collector's clock */
    STAMP_GIVEN,      /* by the program, so not necessarily in order */
    STAMP_BAD,        /* on a clock without a frequency */
};

/* `clock` is zero for ticks. On a user clock, `value` is CLOCK_MONOTONIC nanoseconds. */
struct stamp {
    uint64_t value;
    uint32_t clock;
    enum timestamp_source source;
};

/* Stands for the present time. The function that receives it reads the clock. */
#define STAMP_NOW ((struct stamp){.source = STAMP_READ_LATER})

static ALWAYS_INLINE bool ticks_are_tsc(void)
{
    return HAVE_TSC && settings.clock == SEG_CLOCK_TSC;
}

static ALWAYS_INLINE uint64_t ticks_monotonic(void)
{
    return (uint64_t)clock_read_ns(CLOCK_MONOTONIC);
}

static ALWAYS_INLINE uint64_t ticks_now(void)
{
    return likely(ticks_are_tsc()) ? tsc_read() : ticks_monotonic();
}

static inline struct stamp stamp_at(uint64_t ticks)
{
    return (struct stamp){.value = ticks, .source = STAMP_FROM_CLOCK};
}

static inline struct stamp stamp_now(void)
{
    return stamp_at(ticks_now());
}

__extension__ typedef __int128 wide_int;
__extension__ typedef unsigned __int128 wide_uint;

static inline uint64_t clamp_to_int64(wide_int value)
{
    return (uint64_t)(int64_t)(value > INT64_MAX   ? INT64_MAX
                               : value < INT64_MIN ? INT64_MIN
                                                   : value);
}

/* Returns amount * times / over, or UINT64_MAX if that overflows. */
static inline uint64_t scale_by_ratio(uint64_t amount, uint64_t times, uint64_t over)
{
    const wide_uint wide = (wide_uint)amount * times / over;
    return wide < UINT64_MAX ? (uint64_t)wide : UINT64_MAX;
}

/* Turns ticks into nanoseconds, or the reverse. */
uint64_t stamp_convert(struct stamp stamp);

/* The stamp's value in the unit of `clock`. Needs a segment. */
static inline uint64_t stamp_on(struct stamp stamp, uint32_t clock)
{
    if (stamp.source == STAMP_READ_LATER)
        stamp = stamp_now();
    return !stamp.clock == !clock ? stamp.value : stamp_convert(stamp);
}

/* The rate of ticks, as measured from the segment's start until now. Never zero. */
uint64_t clock_ticks_per_ms(void);

/*
 * Publishes both clocks' present values, from which viewers get the rate of ticks. Call it with the
 * setup lock held.
 */
void clock_publish_rate(void);
