#include "model/findings/aliasing.h"

enum { MIN_STREAKS = 3, MAX_PERIODS_PER_INSTANCE = 4 };

struct streaks {
    size_t count, other_samples;
};

static bool has_function(const struct path *stack, const char *name)
{
    while (stack && path_is_facet(stack) && stack->key.name != name)
        stack = stack->key.parent;
    return stack && path_is_facet(stack);
}

static void count_streaks(struct streaks *streaks, struct period period,
                          const struct task_time *time, const char *function)
{
    const stack_samples samples =
        sample_store_find(&time->owner->process->samples, time->owner->thread->state.id,
                          period.from_ns, period.to_ns, 0);
    bool was_in = false;
    VEC_EACH (sample, &samples) {
        /* A sample without a stack says nothing. */
        if (sample->state != SAMPLE_RUNNING || sample->stack->task != time->task ||
            !sample->stack->key.domain[0])
            continue;
        const bool is_in = has_function(sample->stack, function);
        streaks->count += is_in && !was_in;
        streaks->other_samples += is_in ? 0 : sample->count;
        was_in = is_in;
        if (streaks->count >= MIN_STREAKS)
            return;
    }
}

bool may_be_aliased(const struct profile *profile, const struct rule_subject *subject,
                    const struct hot_spot *spot)
{
    const uint64_t period_ns = subject->sampled.sum_ns / MAX(subject->sampled.count, 1);
    const uint64_t instances = subject->row ? subject->row->ended.totals.count : 0;
    if (!instances ||
        totals_split(&subject->self).cpu_ns / instances > MAX_PERIODS_PER_INSTANCE * period_ns)
        return false;
    struct streaks streaks = {0};
    VEC_EACH (time, &subject->times)
        count_streaks(&streaks, profile->window->period, *time, spot->function);
    return streaks.count && streaks.count < MIN_STREAKS &&
           streaks.other_samples > spot->samples.count / 10;
}
