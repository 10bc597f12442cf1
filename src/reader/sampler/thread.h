/*
 * Samples one thread. With a perf ring it follows the thread through every switch, and so knows its
 * state at each moment. Without one it looks at each tick. A blocked thread's stack comes from
 * /proc.
 */
#pragma once

#include "reader/sampler/state.h"

/* Takes the samples that are due up to the present tick. */
void thread_sample(struct sampled_thread *thread);

/* Counts the samples that have waited in vain for a stack. */
void thread_settle(struct sampled_thread *thread);

/* Call it when the thread has gained or lost its ring. */
void thread_restart(struct sampled_thread *thread);
void thread_free(struct sampled_thread *thread);
