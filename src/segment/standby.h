/*
 * In standby a collector counts only while a viewer is watching. This is how it finds that out, and
 * how it records the time for which it did not count.
 *
 * A viewer writes nothing, because a target that mapped a file which viewers can write would die
 * if that file were truncated. Instead, one thread of the viewer sleeps on a futex in the segment's
 * header, and the collector periodically has the kernel count the sleepers. The kernel removes a
 * sleeper whose process is killed or stopped. A futex is identified by its offset in the file, so
 * this needs no path, descriptor or PID, and works across users and namespaces.
 */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* All zeros for a collector that was never in standby. Times are on CLOCK_MONOTONIC. */
struct seg_standby {
    /* Viewers sleep on the first futex, and a check moves them to the second. Both stay zero. */
    uint32_t new_viewers, known_viewers;
    _Atomic uint32_t is_enabled; /* the process started in standby */
    _Atomic uint32_t has_woken;  /* it was once watched, so it may hold figures */
    /* The time spent in standby. During standby it is negative: add the present time to it. */
    _Atomic int64_t total_ns;
    _Atomic int64_t awake_until_ns;  /* when the last check that found a viewer expires */
    _Atomic int64_t asleep_until_ns; /* when the last check that found none expires */
};

/* Moves the sleepers of one futex to another, or to the same. Returns whether there were any. */
static inline bool seg_standby_move(const uint32_t *from, const uint32_t *to)
{
    return syscall(SYS_futex, from, FUTEX_CMP_REQUEUE, 0, (long)INT_MAX, to, 0) > 0;
}

static inline bool seg_standby_has_known_viewer(const struct seg_standby *standby)
{
    return seg_standby_move(&standby->known_viewers, &standby->known_viewers);
}

/* `new_viewers` is checked first, so that a viewer that is being moved is not missed. */
static inline bool seg_standby_has_viewer(const struct seg_standby *standby)
{
    return seg_standby_move(&standby->new_viewers, &standby->new_viewers) ||
           seg_standby_has_known_viewer(standby);
}
