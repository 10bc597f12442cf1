/*
 * What other threads did while one waited. All threads are sampled at the same ticks, so this can
 * show whom a wait was for where the kernel and the lock do not say.
 */
#pragma once

#include "model/query/waits.h"

struct sampled_times {
    VEC(struct period) periods;
    uint64_t ns;
};

typedef bool sample_filter(const struct stack_sample *sample, const void *context);

/* The newest times in the window at which the thread's samples pass the filter. Free the list. */
struct sampled_times times_of_samples(const struct window *window, const struct thread_time *thread,
                                      sample_filter *passes, const void *context);

/* The share of those times at which another thread's samples pass a filter. */
double share_of_times(const struct sampled_times *times, const struct thread_time *other,
                      sample_filter *passes, const void *context);
