/* Counts a thread's samples, each under the best stack that is known for it. */
#pragma once

#include "reader/sampler/sampler_state.h"

/* What has been seen of one thread in one task. */
struct task_samples {
    const struct path *running; /* the stack of its last running sample */
    struct totals preempted;    /* samples that wait for such a stack */
    const struct path *faulted; /* the stack of its last sampled page fault */
    int unused_faults;          /* sampled page faults that no sample in the kernel has matched */
    int unmatched_ticks;        /* polled as running, less the running samples that were counted */
    int64_t asleep_ns;          /* when it was last seen asleep, or zero */
};

struct task_at samples_task(const struct sampled_thread *thread, int64_t time_ns);
struct task_samples *samples_in(struct sampled_thread *thread, struct task_at task);

void samples_add(struct sampled_thread *thread, const struct path *stack, enum run_state state);
/* For a sample whose stack is not known: the mark STACK_NONE, or STACK_SLEEP_UNSEEN. */
void samples_add_unseen(struct sampled_thread *thread, struct task_at task, enum run_state state);
/* Takes a NEWS_SAMPLE or a NEWS_PAGE_FAULT. */
void samples_add_record(struct sampled_thread *thread, const struct perf_record *record,
                        int64_t time_ns);
/* For a running sample that the kernel left out, because it fell in the kernel's own code. */
void samples_add_in_kernel(struct sampled_thread *thread, struct task_at task);
/* The kernel gives no stack at a preemption, so this takes that of the task's last running sample.
 */
void samples_add_preempted(struct sampled_thread *thread, struct task_at task);

/* Marks the paths that the thread keeps, for a collection of the catalog. */
void samples_mark(const struct sampled_thread *thread, struct catalog *catalog);

/* Counts the samples that have waited in vain for a stack. */
void samples_settle(struct sampled_thread *thread);
