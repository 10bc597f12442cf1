/*
 * Adds Python's frames to the stacks of a process that runs CPython.
 *
 * Those frames are on the heap, so perf does not copy them, and a running thread soon moves on. The
 * ring of such a thread therefore wakes the viewer at each sample, which reads the frames at once.
 * If it comes too late, the sample's registers still say which function and line were running, and
 * the callers are those of the nearest reading that was in that function.
 */
#pragma once

#include "reader/sampler/sampler_state.h"

/* Whether a sample has shown that the process runs a version of CPython that can be read. */
bool python_is_readable(const struct sampled_process *process);
void python_free_process(struct sampled_process *process);
void python_free_thread(struct sampled_thread *thread);

/* Reads the thread's frames if its ring has a sample that is newer than the last reading. */
void python_follow_ring(struct sampled_thread *thread);
/* Reads the frames of a thread that is blocked, for python_blocked_stack. */
void python_read_blocked(struct sampled_thread *thread);

/* Like stack_paths_add, but with the Python frames, if the stack has any. */
const struct path *python_running_stack(struct sampled_thread *thread, struct task_at task,
                                        const struct stack_copy *copy,
                                        const struct call_chain *chain, int64_t time_ns);
/* Null if the frames could not be read the first time, and both steps should be taken again. */
const struct path *python_blocked_stack(struct sampled_thread *thread, struct task_at task,
                                        const struct call_chain *chain, int64_t time_ns);

/* WAIT_ON_GIL, with its holder if it has one now; or no wait. Its text must be copied at once. */
struct wait python_gil_wait(const struct sampled_thread *thread, const struct thread_wait *wait);

/* Gives the rows of the process's threads the names that Python now has for them. */
void python_name_threads(struct sampled_process *process);
/* Says why the process has no Python frames although it runs Python; or null. */
const char *python_problem(const struct sampled_process *process);
