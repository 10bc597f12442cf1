/* Says what a blocked thread waits on, from its system call, the call's arguments and its stack. */
#pragma once

#include "reader/sampler/sampler_state.h"

/*
 * Sets `sleep.stack` from `sleep.calls`. Call it again as the sleep goes on, since a lock's holder
 * can change, and a child can become another program.
 */
void wait_objects_add_to_sleep(struct sampled_thread *thread, const struct thread_wait *call);
