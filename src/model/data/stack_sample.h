/*
 * Samples of a thread's stack, with their times. A thread that is being sampled has about one in
 * each period, whatever its state. So a longer time without any is a time of which nothing is
 * known.
 */
#pragma once

#include "model/data/path.h"
#include "model/data/stats.h"

enum sample_state { SAMPLE_RUNNING, SAMPLE_READY, SAMPLE_BLOCKED, SAMPLE_STATES };

/* One sample, or several equal ones that came a period apart. */
struct stack_sample {
    const struct path *stack;  /* its innermost function */
    int64_t time_ns;           /* of the first */
    uint32_t period_ns, count; /* both are above zero */
    uint32_t thread;
    enum sample_state state;
};

typedef VEC(struct stack_sample) stack_samples;

static inline int64_t sample_last_ns(const struct stack_sample *sample)
{
    return sample->time_ns + (int64_t)(sample->count - 1) * sample->period_ns;
}

/* The time that the samples stand for. */
static inline uint64_t sample_weight_ns(const struct stack_sample *sample)
{
    return (uint64_t)sample->count * sample->period_ns;
}

struct totals sample_totals(const struct stack_sample *sample);

/* Adds `next` to the sample if it is equal and follows on time. Returns whether it did. */
bool sample_extend(struct stack_sample *sample, const struct stack_sample *next);

/* The samples that were taken from `begin_ns` on, and before `end_ns`. The count may be zero. */
struct stack_sample sample_clip(struct stack_sample sample, int64_t begin_ns, int64_t end_ns);

const char *sample_state_name(enum sample_state state);
