/* Takes one stack of a thread, and gives the path of its innermost function beneath a task. */
#pragma once

#include "reader/sampler/state.h"

const struct path *capture_running(const struct sampled_thread *thread,
                                   const struct perf_record *record, struct task_at task,
                                   int64_t time_ns);

/* Null if the thread woke before its stack was copied. */
const struct path *capture_blocked(const struct sampled_thread *thread, const struct wait *wait,
                                   struct task_at task);
