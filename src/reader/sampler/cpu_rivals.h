/* Finds who has the CPU that a ready thread waits for. */
#pragma once

#include "reader/sampler/sampler_state.h"

/* The stack for a ready sample. The answer is looked up only for a thread that is often ready. */
const struct path *cpu_rivals_add_to_stack(struct sampled_thread *thread, const struct path *stack);
