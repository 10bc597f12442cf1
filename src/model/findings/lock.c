/* The rule `lock`: a subject waits for a mutex, a read-write lock, a spin lock or a marked lock. */
#include "model/findings/holder.h"
#include "model/findings/hot_spots.h"
#include "model/findings/wait_groups.h"
#include "model/query/locks.h"

#define ADVICE "Hold the lock for less time: move slow work out from under it, or split it."

/* A marked lock is often a mutex too. Its figures are exact, so its samples are left out. */
static bool is_for_lock(const struct task_time *time, const struct observed_wait *seen)
{
    return !time->takes_marked_lock &&
           (seen->wait.type == WAIT_ON_MUTEX || seen->wait.type == WAIT_ON_RWLOCK);
}

/* The largest row of the holder's task, or else its pool. Null if that had no time. */
static const struct rule_subject *holder_subject(const struct profile *profile,
                                                 const struct wait *wait)
{
    return wait->detail ? profile_task_titled(profile, wait->detail)
                        : profile_outside(profile, profile_thread(profile, wait->id));
}

/* The threads of a pool take turns, so the task or the pool is the cause, and no one thread. */
static const void *holder_of(const struct profile *profile, const struct task_time *time,
                             const struct observed_wait *seen)
{
    (void)time;
    const struct wait *const wait = &seen->wait;
    const struct rule_subject *const pool =
        wait->object && !wait->detail ? holder_subject(profile, wait) : NULL;
    return wait->detail ? (const void *)wait->detail : pool ? (const void *)pool : wait->object;
}

static void append_holder(const struct profile *profile, struct claim *claim,
                          const struct wait_group *group)
{
    const struct wait *const wait = &group->main->wait;
    const struct rule_subject *const holder = claim->culprit;
    const bool is_pool = holder && !holder->row;
    const bool are_several = is_pool ? holder->pool->threads.count > 1 : group->has_several_threads;
    const struct thread *const thread = profile_thread(profile, wait->id);
    const char *const name = is_pool  ? holder->name
                             : thread ? profile_thread_name(profile, thread)
                                      : wait->object;
    if (are_several && is_pool && holder != claim->subject)
        xappendf(&claim->finding.message, " that the threads %s hold", name);
    else if (are_several)
        xappendf(&claim->finding.message, " that other threads hold");
    else
        xappendf(&claim->finding.message, " that %s holds", name);
    if (wait->detail)
        xappendf(&claim->finding.message, " in %s", wait->detail);
}

static bool is_blocked_on_lock(const struct stack_sample *sample, const void *context)
{
    (void)context;
    return wait_is_for_lock(stack_wait(sample->stack));
}

static void claim_sampled(const struct profile *profile, const struct rule_subject *subject,
                          const struct wait_group *group)
{
    const struct wait *const wait = &group->main->wait;
    const struct path *const stack = group->main->stack;
    struct claim *const claim = claim_add(
        profile, subject, (struct finding){FINDING_LOCK, .advice = ADVICE, .ns = group->ns},
        stack ? "%s waits %s of its time"
              : "%s is blocked for %s of its time, and was seen waiting",
        subject->name, subject_percent(subject, group->ns).text);
    /* Where the task or the holder is not known, the function says which lock it is. */
    const struct path *const function = stack ? stack_site(stack).function : NULL;
    if (function && (!subject->row || !group->cause))
        xappendf(&claim->finding.message, " in %s", function->key.name);
    xappendf(&claim->finding.message, " for a %s",
             !stack                        ? "lock"
             : wait->type == WAIT_ON_MUTEX ? "mutex"
                                           : "read-write lock");
    if (group->cause && wait->object) {
        claim->culprit = holder_subject(profile, wait);
        claim->finding.cause = wait->detail ? wait->detail : wait->object;
        append_holder(profile, claim, group);
    } else if (stack) {
        claim_infer_holder(profile, claim, is_blocked_on_lock);
    }
    claim->stacks_would = stack ? NULL : "say more";
}

/* Null unless the subject, which may be null, was sampled on just one thread. */
static const struct thread *only_thread(const struct rule_subject *subject)
{
    const bool has_one = subject && subject->stacks.count && subject->times.count == 1;
    return has_one ? subject->times.items[0]->owner->thread : NULL;
}

/* A marked wait with no holder may be a runtime's idle worker. */
static void claim_marked(const struct profile *profile, const struct lock *lock,
                         const struct lock_user *waiter)
{
    const struct rule_subject *const subject =
        waiter->task ? profile_task(profile, waiter->task) : NULL;
    if (!subject || !lock->holders.count || lock_type_is_barrier(lock->type) ||
        (double)waiter->ns < MIN_SHARE * (double)subject->total_ns ||
        waiter->ns < lock->wait_ns / 100 || !is_worth_telling(profile, lock->wait_ns))
        return;
    const struct lock_user *const holder = &lock->holders.items[0];
    const bool is_named = holder->task && holder->ns > lock->hold_ns / 2;
    struct claim *const claim =
        claim_add(profile, subject,
                  (struct finding){FINDING_LOCK, .advice = ADVICE, .ns = waiter->ns,
                                   .evidence = {.type = EVIDENCE_LOCKS},
                                   .cause = is_named ? holder->task->title : lock->title},
                  "%s waits %s of its time for the lock %s", subject->name,
                  subject_percent(subject, waiter->ns).text, lock->title);
    if (is_named) {
        claim->culprit = profile_task(profile, holder->task);
        const struct thread *const thread = only_thread(claim->culprit);
        if (thread)
            xappendf(&claim->finding.message, ", which %s holds in %s",
                     profile_thread_name(profile, thread), holder->task->title);
        else
            xappendf(&claim->finding.message, ", which %s holds", holder->task->title);
    }
}

static bool is_spinning(const struct stack_sample *sample, const void *context)
{
    (void)context;
    return stack_takes_spin_lock(sample->stack);
}

static uint64_t spinning_ns(const struct sampled_stack *stack, const void *context)
{
    (void)context;
    const uint64_t ns = totals_split(&stack->samples).cpu_ns;
    return ns && stack_takes_spin_lock(stack->path) ? ns : 0;
}

static void judge_spinning(const struct profile *profile, const struct rule_subject *subject)
{
    VEC_EACH (time, &subject->times)
        if ((*time)->takes_marked_lock)
            return;
    hot_spots spots = hot_spots_find(subject, 1, spinning_ns, NULL);
    const struct hot_spot *const spot = spots.items;
    if (spots.count && spot->function && spot->samples.sum_ns > subject->sampled.sum_ns / 5 &&
        samples_are_significant(profile, subject, &spot->samples)) {
        const uint64_t ns = subject_estimate_ns(subject, &spot->samples);
        struct claim *const claim = claim_add(
            profile, subject,
            (struct finding){FINDING_LOCK, .advice = ADVICE, .ns = ns, .cause = spot->function},
            "%s spends %s of its time taking a spin lock in %s", subject->name,
            subject_percent(subject, ns).text, spot->function);
        claim_infer_holder(profile, claim, is_spinning);
    }
    hot_spots_free(&spots);
}

void find_lock(const struct profile *profile)
{
    static const struct wait_rule rule = {is_for_lock, holder_of, claim_sampled};
    lock_list locks = locks_in_scope(profile->window, &profile->scope);
    VEC_EACH (lock, &locks)
        VEC_EACH (waiter, &lock->waiters)
            claim_marked(profile, lock, waiter);
    locks_free(&locks);
    wait_rule_apply(&rule, profile);
    VEC_EACH (subject, &profile->subjects)
        judge_spinning(profile, subject);
}
