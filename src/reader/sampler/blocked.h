/* What a blocked thread waits for, from /proc and from its process's memory. */
#pragma once

#include "reader/decode/state.h"
#include "segment/ticks.h"

enum wait_state { WAIT_GONE, WAIT_RUNNABLE, WAIT_BLOCKED };

/* Words all, so that two can be compared as bytes. */
struct wait {
    int64_t state;   /* enum wait_state */
    int64_t refusal; /* the errno, if the kernel tells no more than the state */
    int64_t call;    /* negative if it is in none, as in a page fault */
    uint64_t arguments[6], sp, pc;
};

/* What the kernel has refused to show of one process. It starts as zeros. */
struct wait_access {
    int file_error;   /* of its threads' `syscall` files, which are left alone until `retry_ns` */
    int memory_error; /* of process_vm_readv */
    int64_t retry_ns;
};

struct wait wait_read(pid_t pid, pid_t tid, struct wait_access *access);

/* The scheduler's sums for a thread. All are zero if the kernel keeps none. */
struct schedstat schedule_read(pid_t pid, pid_t tid);

struct mutex_holder {
    pid_t tid; /* in its own PID namespace; zero if there is none */
    struct task_status status;
};

/* The thread that holds the pthread mutex that is waited for. */
struct mutex_holder waits_holder(const struct segment *segment, const struct wait *wait,
                                 struct wait_access *access);

/* Fills in `waits_in` and `holder_tid`, in the snapshot that segment_poll has just filled. */
void waits_fill(struct segment *segment, struct snapshot *snapshot, struct wait_access *access);
