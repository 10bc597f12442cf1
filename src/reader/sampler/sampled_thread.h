/*
 * Samples one thread. Running stacks come from its perf ring, and blocked ones from /proc. If the
 * ring records context switches, they give its state at each tick, however late we come. Otherwise
 * the thread is polled, and the scheduler's sums keep the shares of the states right.
 */
#pragma once

#include "reader/sampler/sampler_state.h"

/*
 * Call this before the thread gets a ring. If the tick that has found the thread counts as its
 * first sample, then threads that live for less than a period get their fair share of samples.
 */
void thread_start(struct sampled_thread *thread, bool counts_this_tick);
/* Call this when the thread has gained or lost its ring. */
void thread_restart(struct sampled_thread *thread);
void thread_free(struct sampled_thread *thread);

/* Takes the ring's records up to a time on perf's clock. */
void thread_read_ring(struct sampled_thread *thread, int64_t monotonic_ns);
/* Takes the samples that are due up to the present tick. */
void thread_sample(struct sampled_thread *thread);
