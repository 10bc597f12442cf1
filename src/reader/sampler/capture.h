/* Takes one stack of a thread, and gives the path of its innermost function beneath a task. */
#pragma once

#include "reader/sampler/sampler_state.h"

const struct path *capture_running(const struct sampled_thread *thread,
                                   const struct perf_record *record, struct task_at task,
                                   int64_t time_ns);

/* Null if the thread ran again before its stack was copied. Sets the task in any case. */
const struct path *capture_blocked(const struct sampled_thread *thread, const struct wait *wait,
                                   struct task_at *task);

/* Adds the present holder to the stack of a wait for a mutex. Any other stack stays as it is. */
const struct path *capture_holder(const struct sampled_thread *thread, const struct wait *wait,
                                  const struct path *stack);
