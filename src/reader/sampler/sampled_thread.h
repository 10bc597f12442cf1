/*
 * Samples one thread: decides whether it was running, ready or blocked at each tick. The stacks of
 * a running thread come from its perf ring, and those of a blocked thread from /proc.
 *
 * The ring records every context switch, so the state at each tick is known however late we come.
 * A thread that may not have a ring, or switches too often for one, is polled instead, and has its
 * running stacks from probes.h. Polls are biased, since the viewer tends to get a CPU just when the
 * target sleeps, so the totals in the thread's schedstat file overrule them.
 */
#pragma once

#include "reader/sampler/sampler_state.h"

/*
 * Call this before the thread gets a ring. With `counts_this_tick`, the tick that found the thread
 * is its first sample, so that threads which live for less than a period get their share.
 */
void sampled_thread_start(struct sampled_thread *thread, bool counts_this_tick);
/* Call this when the thread has gained or lost its ring. */
void sampled_thread_restart(struct sampled_thread *thread);
/* Call this when the sampler has a new period, before the thread loses its ring. */
void sampled_thread_change_period(struct sampled_thread *thread);
/* Counts the thread's last samples, and frees all that it has but its ring. */
void sampled_thread_finish(struct sampled_thread *thread);

/* Takes the ring's records up to `until_ns`, which is on perf's clock, CLOCK_MONOTONIC. */
void sampled_thread_read_ring(struct sampled_thread *thread, int64_t until_ns);
/* Takes the samples that are due up to the present tick. */
void sampled_thread_tick(struct sampled_thread *thread);
