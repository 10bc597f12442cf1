/*
 * Converts between the viewer's timeline and the wall clock. The timeline starts at the wall clock
 * and never jumps, so that durations stay right when the clock is set or the machine is suspended.
 * The two then differ by an offset, which is added wherever a time of day is shown.
 */
#pragma once

#include <stdint.h>

/*
 * Notes that the wall clock is `offset_ns` ahead of the timeline from `from_ns` on. Only the main
 * thread may call it. It is ignored unless it is later than the last such time.
 */
void wall_clock_set_offset(int64_t from_ns, int64_t offset_ns);

int64_t wall_clock_offset(int64_t time_ns);

static inline int64_t wall_clock_at(int64_t time_ns)
{
    return time_ns + wall_clock_offset(time_ns);
}

/*
 * The time on the timeline at which the wall clock last showed `wall_ns`. If the clock jumped over
 * that reading, the result is the time of the jump.
 */
int64_t wall_clock_to_timeline(int64_t wall_ns);
