#include "model/data/stack_sample.h"

/* Merging moves a sample by no more than this, so that it stays in the instance that it was in. */
enum { MAX_SHIFT_NS = 20000 };

struct totals sample_totals(const struct stack_sample *sample)
{
    const uint64_t ns = sample_weight_ns(sample);
    return (struct totals){sample->count, ns,
                           .measures = {.measured_ns = ns,
                                        .ready_ns = sample->state == SAMPLE_READY ? ns : 0,
                                        .blocked_ns = sample->state == SAMPLE_BLOCKED ? ns : 0}};
}

bool sample_extend(struct stack_sample *sample, const struct stack_sample *next)
{
    const int64_t shift_ns = next->time_ns - sample_last_ns(sample) - sample->period_ns;
    const bool follows = next->stack == sample->stack && next->state == sample->state &&
                         next->thread == sample->thread && next->period_ns == sample->period_ns &&
                         llabs(shift_ns) <= MAX_SHIFT_NS &&
                         (uint64_t)sample->count + next->count <= INT32_MAX;
    sample->count += follows ? next->count : 0;
    return follows;
}

static uint32_t count_before(const struct stack_sample *sample, int64_t time_ns)
{
    if (time_ns <= sample->time_ns)
        return 0;
    return (uint32_t)MIN((time_ns - sample->time_ns - 1) / sample->period_ns + 1,
                         (int64_t)sample->count);
}

struct stack_sample sample_clip(struct stack_sample sample, int64_t begin_ns, int64_t end_ns)
{
    const uint32_t first = count_before(&sample, begin_ns), end = count_before(&sample, end_ns);
    sample.time_ns += (int64_t)first * sample.period_ns;
    sample.count = MAX(end, first) - first;
    return sample;
}

const char *sample_state_name(enum sample_state state)
{
    static const char *const names[SAMPLE_STATES] = {"running", "ready", "blocked"};
    return names[state];
}
