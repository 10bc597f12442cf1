/*
 * Finds what a blocked thread waits for: its system call, from /proc/PID/task/TID/syscall, and the
 * holder of the pthread lock that it waits on, from its process's memory. Both need ptrace access.
 */
#pragma once

#include "model/data/update.h"
#include "reader/system/procfs.h"

/* A process to inspect, and what the kernel has refused to show of it. */
struct process_access {
    pid_t pid;
    bool in_other_pid_namespace;
    struct map outer_tids; /* see procfs_outer_tid */
    int syscall_error;     /* the errno from reading its `syscall` files, or zero */
    int64_t retry_ns;      /* after that error, those files are left alone until then */
    int memory_error;      /* the errno of process_vm_readv */
    struct map read_waits; /* by tid, each struct thread_wait that was read for the coming update */
};

/* Translates a thread's id from the process's PID namespace to ours. Zero if that fails. */
pid_t process_access_tid(struct process_access *access, pid_t inner_tid);
/* False if the process has no such thread. */
bool process_access_stat(struct process_access *access, pid_t inner_tid, struct proc_stat *status);

enum wait_state { WAIT_GONE, WAIT_RUNNABLE, WAIT_BLOCKED }; /* WAIT_GONE: the thread has ended */

/* It has no padding, so that two can be compared as bytes. */
struct thread_wait {
    enum wait_state state;
    int error;    /* the errno, if the kernel tells no more than the state */
    int64_t call; /* negative outside any system call, as in a page fault */
    uint64_t arguments[6], sp, pc;
};

struct thread_wait blocked_read_wait(struct process_access *access, pid_t tid);
/* Whether the thread is now in the same call as `wait`, with the same arguments. */
bool blocked_is_in_wait(struct process_access *access, pid_t tid, const struct thread_wait *wait);

struct lock_holder {
    pid_t tid; /* in its own PID namespace; zero if the wait names no holder */
    enum wait_type type;
};

/* The thread that holds the awaited mutex, or that holds the read-write lock for writing. */
struct lock_holder blocked_find_holder(struct process_access *access,
                                       const struct thread_wait *wait);

/* Sets `waits_in` and `holder_tid` for the blocked threads of a snapshot that was just taken. */
void blocked_fill_snapshot(struct process_access *access, struct snapshot *snapshot,
                           struct catalog *catalog);
