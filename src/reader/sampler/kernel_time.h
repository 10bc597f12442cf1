/*
 * Where the kernel may not be sampled, the time of a sample there is only inferred, so a short task
 * would get the kernel time of its neighbours. Real samples show how much: a task that the same
 * inference moves real samples out of gets as many kernel samples too many.
 */
#pragma once

#include "reader/sampler/segment_tasks.h"
#include "util/map.h"

/* Zero to begin with. The caller frees the map, and marks the paths in it. */
struct kernel_time {
    struct map surpluses; /* struct kernel_surplus by path */
};

struct kernel_surplus {
    struct task_at task;
    int samples; /* negative if the task gets too few */
};

/* Takes the task of a real sample, and the one that its inferred time would have given. */
void kernel_time_note_error(struct kernel_time *time, struct task_at real, struct task_at inferred);

/* The task in which to count a sample of the kernel. If it is another, it begins at `now_ns`. */
struct task_at kernel_time_choose_task(struct kernel_time *time, struct task_at inferred,
                                       int64_t now_ns);
