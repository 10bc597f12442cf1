/*
 * The sampler takes the native call stacks of watched processes, and adds them to their updates as
 * facets beneath the task that was open. It never stops or signals a process.
 *
 * One sample passes through these files:
 * 1. sampler.c lists the threads at each tick, and gives each thread a perf ring.
 * 2. sampled_thread.c works out whether a thread was running, ready or blocked at the tick.
 * 3. segment_tasks.c says which task was innermost then.
 * 4. samples.c has reader/unwind find the callers, and counts the sample.
 * 5. stack_paths.c turns the callers into a path beneath the task.
 */
#pragma once

#include "model/data/update.h"
#include "reader/decode/segment.h"

enum { SAMPLER_USUAL_HZ = 99, SAMPLER_MAX_HZ = 1000 };

/* A new sampler has sampling off. Remove every segment before destroying it. */
struct sampler *sampler_create(struct catalog *catalog);
void sampler_destroy(struct sampler *sampler);

/* Starts sampling or changes its rate, at any time. Zero stops it. */
void sampler_set_rate(struct sampler *sampler, unsigned hz);

/* A segment is added once, and must be removed before it is closed. */
void sampler_add(struct sampler *sampler, struct segment *segment);
void sampler_remove(struct sampler *sampler, struct segment *segment);

/* When sampler_tick should next be called, as timebase_now counts. INT64_MAX while it is off. */
int64_t sampler_due_ns(const struct sampler *sampler);
void sampler_tick(struct sampler *sampler);

/*
 * Completes an update that segment_poll has just filled. It says what blocked threads wait for,
 * even while sampling is off, and adds the samples taken since the last update.
 */
void sampler_add_to_update(struct sampler *sampler, struct segment *segment, struct update *update);
/* The warnings about sampling, as of the last sampler_add_to_update. */
const problem_list *sampler_problems(const struct sampler *sampler);
