/* What /proc says of a process that has no segment: its identity, CPU time and memory. */
#pragma once

#include "model/data/update.h"
#include "reader/system/process_origin.h"
#include "reader/system/procfs.h"

struct unmarked_process {
    struct identity identity;
    struct process_origin origin;
    int64_t start_cpu_ns; /* of all its threads, at `identity.begin_ns` */
    int64_t cpu_ns;       /* the same, when it was last seen */
    int64_t seen_alive_ns, next_reading_ns;
    struct proc_memory memory;
    bool was_polled;
    bool has_old_argv; /* it has called exec since its arguments were read */
};

/*
 * Returns false if the process has ended, or is a kernel thread. With `from_now` its life counts
 * from now on, since an entry for the program that it ran before an exec covers the rest.
 */
bool unmarked_open(struct unmarked_process *process, pid_t pid, bool from_now);
void unmarked_close(struct unmarked_process *process);

/* Notes what will be gone if it ends before the next poll. This is cheap enough for every tick. */
void unmarked_tick(struct unmarked_process *process, int64_t now_ns);
/* Fills an empty update, except for the threads, and finds out whether the process has ended. */
void unmarked_poll(struct unmarked_process *process, int64_t time_ns, struct update *update);
