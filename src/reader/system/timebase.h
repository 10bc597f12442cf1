/*
 * The viewer's timeline: nanoseconds since the epoch, advancing with the kernel's clock source.
 * Each clock maps to it by a fixed line, so spans that nested in ticks still nest.
 * It does not follow steps of the wall clock, but notes them in util/wall_clock.h.
 */
#pragma once

#include "model/data/update.h"
#include "segment/layout.h"

__extension__ typedef __int128 wide_int;

enum { LINE_POINT = 48 };

struct clock_line {
    uint64_t origin_ticks;
    int64_t origin_ns;
    uint64_t ns_per_tick; /* with LINE_POINT bits after the point */
};

/* The first call takes a few milliseconds, to measure the TSC. Never gives the same time twice. */
int64_t timebase_now(void);
const struct clock_line *timebase_line(enum seg_clock clock);

/* The lines of a segment that was written before the last boot, from its own clock readings. */
void timebase_of_past_boot(const struct seg_identity *identity, uint64_t later_ticks,
                           int64_t later_monotonic_ns, struct clock_line *ticks,
                           struct clock_line *monotonic);

static inline int64_t line_time(const struct clock_line *line, uint64_t ticks)
{
    const wide_int elapsed = (int64_t)(ticks - line->origin_ticks);
    const wide_int ns = line->origin_ns + (elapsed * line->ns_per_tick >> LINE_POINT);
    return (int64_t)CLAMP(ns, 0, TIME_MAX);
}

static inline uint64_t line_duration(const struct clock_line *line, uint64_t ticks)
{
    const wide_int half = (wide_int)1 << (LINE_POINT - 1);
    const wide_int ns = ((wide_int)ticks * line->ns_per_tick + half) >> LINE_POINT;
    return (uint64_t)MIN(ns, AMOUNT_MAX);
}
