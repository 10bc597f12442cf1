/*
 * The sampler takes the native call stacks of watched processes, and adds them to their updates as
 * facets beneath the task that was open. It never signals a process, and stops one only
 * after sampler_use_interrupts.
 * A process without a segment is sampled in the same way, as one that has no tasks.
 *
 * One sample passes through these files:
 * 1. thread_list.c lists the threads at each tick, and gives each thread a perf ring.
 * 2. sampled_thread.c works out whether a thread was running, ready or blocked at the tick.
 * 3. segment_tasks.c says which task was innermost then.
 * 4. samples.c has reader/unwind find the callers, and counts the sample.
 * 5. python_samples.c adds the Python frames, in a process that has any.
 * 6. stack_paths.c turns the callers into a path beneath the task.
 */
#pragma once

#include "model/data/update.h"
#include "reader/decode/segment.h"

/* At 99, samples would keep step with loops of 10 ms and a little, which are common. */
enum { SAMPLER_USUAL_HZ = 97, SAMPLER_MAX_HZ = 1000 };

/* A new sampler has sampling off. */
struct sampler *sampler_create(struct catalog *catalog);
void sampler_destroy(struct sampler *sampler);

/*
 * Reads the symbols of our own libc and loader, which a program that we start is likely to share.
 * To read them at its first sample would take long enough to miss its first sleeps.
 */
void sampler_preload(struct sampler *sampler);

/* Starts sampling or changes its rate, at any time. Zero stops it. */
void sampler_set_rate(struct sampler *sampler, unsigned hz);
/* Changes to a rate that the budget has chosen. A problem says so while it is below the usual. */
void sampler_back_off(struct sampler *sampler, unsigned hz);

/*
 * If perf is refused, starts the process that could stop threads instead, and returns its id.
 * Call it before starting any other thread or process.
 */
pid_t sampler_prepare_interrupts(struct sampler *sampler);
/* Whether running threads now lack stacks that sampler_use_interrupts could give them. */
bool sampler_can_interrupt(const struct sampler *sampler);
void sampler_use_interrupts(struct sampler *sampler);

/*
 * A segment is added once, and its process must be removed before the segment is closed. If the
 * process is being sampled already, it goes on as the same one.
 */
struct sampled_process *sampler_add(struct sampler *sampler, struct segment *segment);
void sampler_remove(struct sampled_process *process);
/* While sampling is on, samples a living process until it ends, with or without a segment. */
void sampler_add_target(struct sampler *sampler, pid_t pid);

/* When sampler_tick should next be called, as timebase_now counts. INT64_MAX while it is off. */
int64_t sampler_due_ns(const struct sampler *sampler);
void sampler_tick(struct sampler *sampler);
/* sampler_wake should be called as soon as this descriptor, which may be -1, is readable. */
int sampler_wake_fd(const struct sampler *sampler);
void sampler_wake(struct sampler *sampler);

/*
 * Completes an update that segment_poll has just filled. It says what blocked threads wait for,
 * even while sampling is off, and adds the samples taken since the last update.
 */
void sampler_add_to_update(struct sampled_process *process, struct update *update);
/* Gives the sink an update of each process that has no segment. Returns how many are alive. */
size_t sampler_poll_unmarked(struct sampler *sampler, int64_t time_ns, const struct sink *sink);
/* The warnings about sampling, as of the last sampler_add_to_update. */
const problem_list *sampler_problems(const struct sampler *sampler);
