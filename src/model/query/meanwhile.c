#include "model/query/meanwhile.h"

/* This many show a share well enough, and a long window holds far more. */
enum { MAX_PERIODS = 200 };

struct sampled_times times_of_samples(const struct window *window, const struct thread_time *thread,
                                      sample_filter *passes, const void *context)
{
    struct sampled_times times = {0};
    const struct period whole = window->period;
    const stack_samples found = sample_store_find(
        &thread->process->samples, thread->thread->state.id, whole.from_ns, whole.to_ns, 0);
    for (size_t i = found.count; i-- > 0 && times.periods.count < MAX_PERIODS;) {
        const struct stack_sample part = sample_clip(found.items[i], whole.from_ns, whole.to_ns);
        if (!part.count || !passes(&part, context))
            continue;
        const int64_t from_ns = part.time_ns - part.period_ns / 2;
        vec_push(&times.periods,
                 (struct period){from_ns, from_ns + (int64_t)sample_weight_ns(&part)});
        times.ns += sample_weight_ns(&part);
    }
    return times;
}

double share_of_times(const struct sampled_times *times, const struct thread_time *other,
                      sample_filter *passes, const void *context)
{
    uint64_t ns = 0;
    VEC_EACH (period, &times->periods) {
        const stack_samples found = sample_store_find(
            &other->process->samples, other->thread->state.id, period->from_ns, period->to_ns, 0);
        VEC_EACH (sample, &found) {
            const struct stack_sample part = sample_clip(*sample, period->from_ns, period->to_ns);
            ns += passes(&part, context) ? sample_weight_ns(&part) : 0;
        }
    }
    return (double)ns / (double)MAX(times->ns, 1);
}
