/* What a blocked thread waits for, from /proc and from its process's memory. */
#pragma once

#include "reader/decode/state.h"

enum wait_state { WAIT_GONE, WAIT_RUNNABLE, WAIT_BLOCKED };

/* Words all, so that two can be compared as bytes. */
struct wait {
    int64_t state;   /* enum wait_state */
    int64_t refusal; /* the errno, if the kernel tells no more than the state */
    int64_t call;    /* negative if it is in none, as in a page fault */
    uint64_t arguments[6], sp, pc;
};

struct wait wait_read(pid_t pid, pid_t tid);

/* The scheduler's sums for a thread. All are zero if the kernel keeps none. */
struct schedule {
    uint64_t run_ns, ready_ns, turns;
};

struct schedule schedule_read(pid_t pid, pid_t tid);

/* The thread that holds the pthread mutex that is waited for, in its own PID namespace; or zero. */
pid_t waits_holder(const struct segment *segment, const struct wait *wait);

/* Fills in `waits_in` and `holder_tid`, in the snapshot that segment_poll has just filled. */
void waits_fill(struct segment *segment, struct snapshot *snapshot);
