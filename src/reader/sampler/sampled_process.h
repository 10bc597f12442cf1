/*
 * Follows the threads of one sampled process as they come and go, and gives each a perf ring. The
 * kernel limits the memory that a user may lock for rings, so all processes share one budget.
 */
#pragma once

#include "reader/sampler/sampler_state.h"

/* Takes the samples that are due. Unless `is_for_update`, it skips most long-sleeping threads. */
void sampled_process_tick(struct sampled_process *process, bool is_for_update);
/* Forgets the threads and closes their rings, but keeps their samples for the next update. */
void sampled_process_stop(struct sampled_process *process);
