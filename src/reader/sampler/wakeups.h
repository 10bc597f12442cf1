/*
 * Notes how each thread's waits end: by a timeout or not, and probably by which thread. Samples are
 * counted before their wait ends, so they are told how the last waits in the same stack ended.
 *
 * Only root can trace who wakes whom. But the waker was running just before the wakeup, and of such
 * threads the one that had itself woken last is the most likely.
 */
#pragma once

#include "reader/sampler/sampler_state.h"

/* Each does nothing if the thread was already in that state. A poll knows only a range of times. */
void wakeups_note_sleep(struct sampled_thread *thread, int64_t time_ns);
void wakeups_note_wakeup(struct sampled_thread *thread, int64_t earliest_ns, int64_t latest_ns);

/* Call this at each visit. A waker is sought once the other threads' records have been read. */
void wakeups_tick(struct sampled_thread *thread);

/* Adds to the thread's present wait what is known from its last ones in the same stack. */
void wakeups_add_history(struct sampled_thread *thread, const struct path *stack,
                         struct wait *wait);
