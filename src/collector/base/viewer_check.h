/*
 * Decides whether a collector in standby is awake, which it is while a viewer watches.
 *
 * A viewer announces itself by sleeping on a futex in the segment's header, and a check has the
 * kernel count the sleepers (segment/standby.h). That needs no path, descriptor or PID. The
 * collector has no thread or timer, so an answer is valid for 20 ms, and the first call after that
 * checks again. An idle process never checks, and misses nothing.
 */
#pragma once

#include "collector/base/compiler.h"
#include "segment/standby.h"
#include "segment/ticks.h"

struct viewer_check {
    struct seg_standby *_Atomic shared; /* null unless the process is in standby or woken from it */
    _Atomic int64_t next_check_ns;      /* on CLOCK_MONOTONIC_COARSE */
    _Atomic bool is_asleep;
};

/* Starts in standby. A forked child of a watched process is awake until a viewer can find it. */
void standby_start(struct viewer_check *standby, struct seg_standby *shared);

/* Leaves standby for good. */
void standby_stop(struct viewer_check *standby);

/* Sets `is_asleep` and `next_check_ns`. It takes no lock and keeps errno. */
void standby_check_viewers(struct viewer_check *standby, int64_t coarse_ns);

/* Checks for viewers if the last answer has expired. Returns whether it had. */
static ALWAYS_INLINE bool standby_refresh(struct viewer_check *standby)
{
    const int64_t coarse_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);
    if (likely(coarse_ns < standby->next_check_ns))
        return false;
    standby_check_viewers(standby, coarse_ns);
    return true;
}
