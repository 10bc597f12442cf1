/* Follows the threads of one process as they come and go, and gives each its perf ring. */
#pragma once

#include "reader/sampler/sampler_state.h"

/* Lists the threads if that is due, and takes their samples up to the present tick. */
void thread_list_tick(struct sampled_process *process, bool is_reachable);
/* Goes on at the sampler's new period. Call it just after a tick that left no sample for later. */
void thread_list_change_period(struct sampled_process *process);
/* Forgets the threads and closes their rings, but keeps their samples for the next update. */
void thread_list_clear(struct sampled_process *process);
