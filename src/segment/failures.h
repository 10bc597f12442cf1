/*
 * How a process says that it has made a segment, or that it cannot.
 *
 * It writes to a table that it mapped, or inherited, before the trouble began: the content of its
 * launcher's file or, with no launcher, a part of the header of the segment that it was forked
 * from. Zeros are an empty table.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { SEG_FAILURE_CAUSES = 8 };

/* The processes that failed with one errno. Once all entries are taken, the last counts the rest.
 */
struct seg_failure {
    _Atomic int32_t error;
    _Atomic int32_t first_pid;
    _Atomic uint64_t processes; /* raised last; the entry is unused while this is zero */
};

/*
 * A viewer compares these with the segments that it has found, to learn of those that were removed
 * unread. `begun` is raised just before a segment gets its name, and `made` just after.
 */
struct seg_census {
    _Atomic uint64_t begun, made;
};

struct seg_failures {
    struct seg_failure causes[SEG_FAILURE_CAUSES];
    struct seg_census census;
};

static inline void seg_failures_add(struct seg_failures *failures, int32_t error, int32_t pid)
{
    struct seg_failure *cause = failures->causes;
    for (; cause < &failures->causes[SEG_FAILURE_CAUSES - 1]; cause++) {
        int32_t known = 0;
        if (atomic_compare_exchange_strong(&cause->error, &known, error) || known == error)
            break;
    }
    atomic_compare_exchange_strong(&cause->error, &(int32_t){0}, error);
    atomic_compare_exchange_strong(&cause->first_pid, &(int32_t){0}, pid);
    atomic_fetch_add(&cause->processes, 1);
}
