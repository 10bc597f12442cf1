/*
 * Takes a thread's stacks, and counts each sample under the best stack that is known for it. The
 * samples wait in the thread's process until the next update.
 */
#pragma once

#include "reader/sampler/sampler_state.h"

/* What has been seen of one thread in one task. */
struct task_samples {
    struct task_at task;
    const struct path *running_stack; /* of its last running sample */
    VEC(int64_t) preempted;           /* times of ready samples that wait for a `running_stack` */
    const struct path *fault_stack;   /* of its last sampled page fault */
    int unmatched_faults;             /* sampled page faults that no sample has used yet */
    VEC(int64_t) unprobed;            /* times of polled running ticks that wait for a probe */
    int64_t probed_ns; /* of its last probe, until a later instance is seen; or zero */
    int64_t asleep_ns; /* when the thread was last seen asleep in the task, or zero */
};

struct task_samples *samples_of_task(struct sampled_thread *thread, struct task_at task);

/* Null if the thread ran again before its stack was copied. Sets the task in any case. */
const struct path *samples_blocked_stack(struct sampled_thread *thread,
                                         const struct thread_wait *wait, struct task_at *task);

void samples_add(struct sampled_thread *thread, const struct path *stack, enum run_state state,
                 int64_t time_ns);
/* Counts the sample under STACK_NONE, or under STACK_SLEEP_UNSEEN if it belongs to a sleep. */
void samples_add_without_stack(struct sampled_thread *thread, struct task_at task,
                               enum run_state state, int64_t time_ns);
/* Takes a RING_SAMPLE or a RING_PAGE_FAULT. */
void samples_add_record(struct sampled_thread *thread, const struct perf_record *record,
                        int64_t time_ns);
/* For a running sample that the kernel left out, because it fell in the kernel's own code. */
void samples_add_in_kernel(struct sampled_thread *thread, struct task_at task, int64_t time_ns);
/* The kernel gives no stack at a preemption, so this uses the task's last running stack. */
void samples_add_preempted(struct sampled_thread *thread, struct task_at task, int64_t time_ns);
/* For a tick at which a thread without a ring was running. Its stack is that of the next probe. */
void samples_add_unprobed(struct sampled_thread *thread, struct task_at task, int64_t time_ns);
/* Takes the stack that a probe has found, which is null if the thread was in the kernel. */
void samples_add_probe(struct sampled_thread *thread, const struct stack_copy *copy,
                       int64_t time_ns);
/* Counts the samples that still wait for a stack, under their task's last one or STACK_NONE. */
void samples_flush_pending(struct sampled_thread *thread);

/* Adds the samples and their sums to the update, and sets each thread's stack in its snapshot. */
void samples_move_to_update(struct sampled_process *process, struct update *update);
/* Marks the paths that a struct sampler refers to, so that the catalog does not free them. */
void samples_mark_paths(void *sampler, struct catalog *catalog);
