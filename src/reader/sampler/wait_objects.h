/* Says what a blocked thread waits on, from its system call, the call's arguments and its stack. */
#pragma once

#include "reader/sampler/sampler_state.h"

/*
 * Sets `sleep.stack` from `sleep.calls`. Call it again as the sleep goes on, since a lock's holder
 * can change, and a child can become another program.
 */
void wait_objects_add_to_sleep(struct sampled_thread *thread, const struct thread_wait *call);

/* `tid` is in the process's own PID namespace. Without such a thread, the wait has no object. */
struct wait wait_on_thread(struct sampled_process *process, enum wait_type type, pid_t tid);

/* For a process that is not sampled, sets `wait_type` in the threads that wait inside a task. */
void wait_objects_fill_snapshot(struct sampled_process *process, struct snapshot *snapshot);
