/*
 * Takes the running stacks of threads that have no perf ring. Polls count such a thread's running
 * ticks, and those wait for a probe: one look at its stack, in the same task.
 *
 * Any perf event, even a disabled one, slows each context switch of its thread. So a thread that
 * switches very often has one only for a moment. Where perf is refused, the interrupter can probe.
 */
#pragma once

#include "reader/sampler/sampler_state.h"

/* Whether a thread without a ring can have running stacks. */
bool probes_cover(const struct sampled_thread *thread);
/* Probes the threads whose ticks wait for a stack. If there are any, this sleeps for a moment. */
void probes_take(struct sampler *sampler);
