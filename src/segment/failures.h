/*
 * Lets a viewer learn of processes that could not make a segment, and of segments that it missed.
 *
 * A process writes to a table that it mapped or inherited earlier. The table is in the file of its
 * launcher (the itt-top that started it) or, with no launcher, in the header of the segment that
 * the process was forked from. All zeros is an empty table.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { SEG_FAILURE_CAUSES = 8 };

/* The processes that failed with one errno. The last of `causes` also takes any other errnos. */
struct seg_failure {
    _Atomic int32_t error;
    _Atomic int32_t first_pid;
    _Atomic uint64_t processes; /* raised last; the entry is unused while this is zero */
};

/*
 * A viewer compares these counts with the segments that it found, to learn how many were removed
 * unread. `begun` is raised just before a segment gets its name, and `made` just after.
 */
struct seg_file_counts {
    _Atomic uint64_t begun, made;
};

struct seg_failures {
    struct seg_failure causes[SEG_FAILURE_CAUSES];
    struct seg_file_counts file_counts;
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
