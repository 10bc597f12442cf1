/*
 * Decides whether a collector in standby is awake. It has no thread or timer, so the calls that
 * would count something look for viewers, whenever the last look has run out. See also
 * segment/standby.h.
 */
#pragma once

#include "collector/base/compiler.h"
#include "segment/standby.h"

/* The part that belongs to one segment. */
struct standby {
    struct seg_standby *_Atomic shared; /* null unless the process is in standby or woken from it */
    _Atomic int64_t next_look_ns;       /* on the coarse clock */
    _Atomic bool is_asleep;
};

/* The kernel's coarse clock, as seconds and nanoseconds; or else two words that are no time. */
extern const volatile int64_t *standby_clock __attribute__((visibility("hidden")));

/* Starts in standby. A forked child of a watched process is awake until a viewer can find it. */
void standby_start(struct standby *standby, struct seg_standby *shared);

/* Leaves standby for good. */
void standby_stop(struct standby *standby);

/* Brings `is_asleep` up to date, and returns the present tick. It takes no lock and keeps errno. */
uint64_t standby_refresh(struct standby *standby);

static ALWAYS_INLINE uint64_t standby_tick_of(int64_t seconds, int64_t nanoseconds)
{
    return ((uint64_t)seconds << 32) + (uint64_t)nanoseconds;
}

/*
 * Whether no time has passed since standby_refresh gave this tick. That is cheaper than any call.
 * The tick comes from clock_gettime, so if standby_clock is not what it seems, the answer is no.
 */
static ALWAYS_INLINE bool standby_is_still(uint64_t tick)
{
    return standby_tick_of(standby_clock[0], standby_clock[1]) == tick;
}
