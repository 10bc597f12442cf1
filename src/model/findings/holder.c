#include "model/findings/holder.h"

enum { MAX_CANDIDATES = 16 };

struct holder_search {
    sample_filter *is_wait;
    const struct task_time *time; /* of the waiter, or of a candidate */
};

static bool waits(const struct stack_sample *sample, const void *context)
{
    const struct holder_search *const search = context;
    return sample->stack->task == search->time->task && search->is_wait(sample, NULL);
}

static bool does_not_wait(const struct stack_sample *sample, const void *context)
{
    return !((const struct holder_search *)context)->is_wait(sample, NULL);
}

/* A holder may sleep or do I/O in a task. Outside tasks, only running shows anything. */
static bool is_active(const struct stack_sample *sample, const void *context)
{
    const struct holder_search *const search = context;
    const struct wait *const wait = stack_wait(sample->stack);
    const bool may_hold =
        sample->state != SAMPLE_BLOCKED ||
        (search->time->task &&
         (wait->type == WAIT_ON_SLEEP || wait->type == WAIT_ON_FILE || wait->type == WAIT_ON_PEER));
    return sample->stack->task == search->time->task && may_hold && !search->is_wait(sample, NULL);
}

/* The largest share of the times that any one thread of the subject was active in. */
static double active_share(struct holder_search search, const struct sampled_times *times,
                           const struct rule_subject *subject, const struct thread_time **thread)
{
    double most = 0;
    for (size_t i = 0; i < MIN(subject->times.count, MAX_CANDIDATES); i++) {
        search.time = subject->times.items[i];
        const double share = share_of_times(times, search.time->owner, is_active, &search);
        if (share > most) {
            most = share;
            *thread = search.time->owner;
        }
    }
    return most;
}

/* A task that only sleeps looks idle, but one that has never ended holds no lock by turns. */
static bool may_hold_lock(const struct rule_subject *subject)
{
    return subject->row ? subject->row->ended.totals.count > 0 : !subject->is_idle;
}

void claim_infer_holder(const struct profile *profile, struct claim *claim, sample_filter *is_wait)
{
    struct holder_search search = {.is_wait = is_wait};
    VEC_EACH (time, &claim->subject->times)
        if (!search.time || (*time)->all_ns > search.time->all_ns)
            search.time = *time;
    if (!search.time)
        return;
    const struct thread_time *const waiter = search.time->owner, *holder = NULL, *thread = NULL;
    struct sampled_times during = times_of_samples(profile->window, waiter, waits, &search);
    struct sampled_times apart = times_of_samples(profile->window, waiter, does_not_wait, &search);
    const struct rule_subject *found = NULL;
    size_t tried = 0, count = 0;
    VEC_EACH (other, &profile->subjects) {
        if (!apart.ns || tried == MAX_CANDIDATES)
            break;
        if (other == claim->subject || !may_hold_lock(other) ||
            other->sampled.sum_ns < during.ns / 2)
            continue;
        tried++;
        if (active_share(search, &apart, other, &thread) < 0.4 &&
            active_share(search, &during, other, &thread) > 0.8) {
            found = other;
            holder = thread;
            count++;
        }
    }
    vec_free(&during.periods);
    vec_free(&apart.periods);
    if (count != 1 || !holder)
        return;
    claim->culprit = found;
    xappendf(&claim->finding.message, ", while %s %s%s",
             profile_thread_name(profile, holder->thread), found->row ? "is in " : "runs",
             found->row ? found->name : "");
}
