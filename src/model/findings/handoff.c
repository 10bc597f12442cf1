/*
 * The rule `handoff`: a subject waits on a condition, a barrier, a join or a pipe, for a thread
 * that is busy meanwhile. The survey of waits finds that thread, in this process or another.
 */
#include <math.h>

#include "model/findings/hot_spots.h"
#include "model/findings/wait_groups.h"

#define ADVICE "Speed up the busy thread's work, or share it among more threads or processes."

enum { MAX_STAGES = 8 };

static bool is_fed(const struct task_time *time, const struct observed_wait *seen)
{
    return time->producer && wait_is_for_handoff(&seen->wait);
}

/* A middle stage of a pipeline is a victim too, so this follows the waits upstream. */
static const struct thread_time *bottleneck_of(const struct task_time *time)
{
    const struct thread_time *producer = time->producer;
    for (int stage = 0;
         stage < MAX_STAGES && producer->upstream && producer->upstream != time->owner; stage++)
        producer = producer->upstream;
    return producer;
}

static const void *bottleneck_subject(const struct profile *profile, const struct task_time *time,
                                      const struct observed_wait *seen)
{
    (void)seen;
    const struct rule_subject *const subject = thread_main_subject(profile, bottleneck_of(time));
    /* Workers in other processes are one cause if they run the same task, or none. */
    if (subject && subject->process != profile->process)
        return subject->row ? (const void *)subject->row->path : profile;
    return subject;
}

/* A task that hands over one item at a time ends as often as the task that takes them. */
static bool keeps_pace(const struct rule_subject *producer, const struct rule_subject *consumer)
{
    if (!producer->row || !consumer->row)
        return false;
    const double wanted = (double)consumer->row->ended.totals.count;
    for (const struct row *row = producer->row; row; row = row->parent)
        if (wanted >= 10 && fabs((double)row->ended.totals.count - wanted) <= 2 + wanted / 20)
            return true;
    return false;
}

static bool never_blocks(const struct thread_time *thread)
{
    return thread_is_saturated(thread) && thread->blocked_ns < thread->all_ns / 20;
}

/*
 * The sampler takes the thread that ran at each wakeup for the producer, but that is true of every
 * thread that never blocks. If several such threads do different work, only the count of their
 * tasks can tell them apart. Returns null if it does not.
 */
static const struct thread_time *disambiguate(const struct profile *profile,
                                              const struct rule_subject *subject,
                                              const struct thread_time *guess)
{
    if (guess->process != profile->process || !never_blocks(guess))
        return guess;
    const struct rule_subject *const guessed = thread_main_subject(profile, guess);
    const struct thread_time *paced = NULL;
    bool has_rival = false;
    MAP_EACH (const struct thread_time, other, &profile->waits->threads) {
        if (other->process != profile->process || other->all_ns < guess->all_ns / 2 ||
            !never_blocks(other))
            continue;
        const struct rule_subject *const work = thread_main_subject(profile, other);
        has_rival |= work != guessed;
        if (work && keeps_pace(work, subject))
            paced = other;
    }
    return has_rival ? paced : guess;
}

/* A thread that starts workers and joins them is no victim, if they run side by side. */
static bool joins_parallel_work(const struct wait_group *group, const struct rule_subject *work)
{
    return group->main->wait.type == WAIT_ON_JOIN && work && work->total_ns > group->ns / 2 * 3;
}

/* Threads never reach a barrier quite together, so only a large part of their time counts. */
static bool is_usual_skew(const struct rule_subject *subject, const struct wait_group *group)
{
    uint64_t threads_ns = 0;
    VEC_EACH (time, &subject->times)
        threads_ns = amount_add(threads_ns, (*time)->owner->all_ns);
    return group->main->wait.type == WAIT_ON_BARRIER && group->ns < threads_ns / 5;
}

/* Two threads that call each other by turns each wait for the other, so one must wait far more. */
static bool takes_turns(const struct rule_subject *subject, const struct wait_group *group)
{
    return group->time->producer->upstream == group->time->owner &&
           group->ns < subject->total_ns / 3 * 2;
}

/* The waker is a guess, so most of the threads that wait in one place must have a busy one. */
static bool is_minority(const struct rule_subject *subject)
{
    double lead_ns = 0;
    VEC_EACH (time, &subject->times)
        VEC_EACH (each, &(*time)->waits)
            if (wait_is_for_handoff(&each->wait) && each->wait.outcome == OUTCOME_WOKEN)
                lead_ns += (*time)->producer ? (double)each->ns : -(double)each->ns;
    return lead_ns < 0;
}

static bool is_main_thread(const struct thread_time *thread)
{
    return thread_is_main(thread->process, thread->thread);
}

/*
 * A lone helper, such as a logger, does almost nothing with what a busy thread gives it, and holds
 * nothing up. But a task that a background thread feeds is taken for its consumer.
 */
static bool is_helper(const struct task_time *waiter, const struct thread_time *producer,
                      const struct rule_subject *subject)
{
    return !is_main_thread(waiter->owner) && subject->times.count == 1 &&
           (!waiter->task || is_main_thread(producer)) && thread_hardly_works(waiter->owner);
}

/* Python's queues and loaders start threads of their own, which wait with no code of the user's. */
static bool is_library_thread(const struct wait_group *group)
{
    return !group->time->task && !is_main_thread(group->time->owner) &&
           stack_is_in_python_library(group->main->stack);
}

/* Python and OpenMP give all main threads one name, so another process's own name says more. */
static const char *name_of(const struct profile *profile, const struct thread_time *producer,
                           const struct rule_subject *work)
{
    const char *const name =
        work && work->pool ? work->name : profile_thread_name(profile, producer->thread);
    const bool is_generic = strcmp(name, "MainThread") == 0 || strstr(name, "OMP Primary");
    return producer->process != profile->process && is_generic ? producer->process->identity.name
                                                               : name;
}

static struct short_text object_of(const struct observed_wait *seen)
{
    const struct wait *const wait = &seen->wait;
    const struct path *const callee = stack_site(seen->stack).callee;
    if (wait->type == WAIT_ON_CONDITION && callee && strstr(callee->key.name, "sem_"))
        return format_short("on a semaphore");
    if (wait->type == WAIT_ON_PIPE)
        return format_short("%s %s", wait->is_output ? "to write to" : "on",
                            wait->object ? wait->object : "a pipe");
    return format_short("%s", wait->type == WAIT_ON_CONDITION ? "on a condition"
                              : wait->type == WAIT_ON_BARRIER ? "at a barrier"
                                                              : "to join a thread");
}

/* Whether the waits are a normal part of how the program divides its work. */
static bool is_expected(const struct rule_subject *subject, const struct wait_group *group,
                        const struct thread_time *producer, const struct rule_subject *work)
{
    /* The threads at a barrier run the same code, while those of a pool only wake each other. */
    const bool is_within_pool = work == subject && group->main->wait.type != WAIT_ON_BARRIER;
    return is_within_pool || joins_parallel_work(group, work) || is_usual_skew(subject, group) ||
           is_helper(group->time, producer, subject) || takes_turns(subject, group) ||
           is_library_thread(group);
}

static void claim_handoff(const struct profile *profile, const struct rule_subject *subject,
                          const struct wait_group *group)
{
    if (group->ns < subject->total_ns / 4 || is_minority(subject))
        return;
    const struct thread_time *producer = bottleneck_of(group->time);
    if (group->main->wait.type != WAIT_ON_JOIN)
        producer = disambiguate(profile, subject, producer);
    const struct rule_subject *const work = thread_main_subject(profile, producer);
    if (!producer || is_expected(subject, group, producer, work))
        return;

    const struct path *const task = producer->main_time->task;
    const char *const activity = task && work != subject ? task->title
                                 : work                  ? subject_main_function(work)
                                                         : NULL;
    struct claim *const claim = claim_add(
        profile, subject,
        (struct finding){FINDING_HANDOFF, .advice = ADVICE, .ns = group->ns, .cause = activity},
        "%s waits %s of its time %s, while %s", subject->name,
        subject_percent(subject, group->ns).text, object_of(group->main).text,
        work == subject ? producer->thread->state.name : name_of(profile, producer, work));
    if (producer->process != profile->process)
        xappendf(&claim->finding.message, " (PID %d)", producer->process->identity.pid);
    const bool is_held_up =
        task_time_waits_ns(producer->main_time, PURPOSE_ANSWER) > producer->main_time->working_ns;
    xappendf(&claim->finding.message, " is %s%s%s", is_held_up ? "held up" : "busy",
             activity ? " in " : "", activity ? activity : "");
    claim->culprit = work;
    claim->only_explains = work && work->row && group->time->owner->may_be_driver;
}

static bool was_seen_only_on_condition(const struct rule_subject *subject)
{
    VEC_EACH (time, &subject->times)
        VEC_EACH (each, &(*time)->waits)
            if (each->wait.type != WAIT_ON_CONDITION)
                return false;
    return subject->times.count > 0;
}

/* Without stacks, the producer is a task that always runs, and ends as often as the waiter. */
static void judge_tasks(const struct profile *profile, const struct rule_subject *subject)
{
    const uint64_t ns = totals_split(&subject->self).blocked_ns;
    if (ns < subject->total_ns / 2 || !is_worth_telling(profile, ns) ||
        !was_seen_only_on_condition(subject))
        return;
    VEC_EACH (work, &profile->subjects) {
        const struct split split = work->row ? totals_split(&work->row->total) : (struct split){0};
        if (split.cpu_ns + split.ready_ns < (uint64_t)profile->table.window_ns / 7 * 6 ||
            split.blocked_ns > work->total_ns / 7 || !keeps_pace(work, subject))
            continue;
        struct claim *const claim = claim_add(
            profile, subject,
            (struct finding){FINDING_HANDOFF, .advice = ADVICE, .ns = ns, .cause = work->name},
            "%s is blocked for %s of its time, while %s always runs and ends as often",
            subject->name, subject_percent(subject, ns).text, work->name);
        claim->culprit = work;
        claim->stacks_would = "say more";
        return;
    }
}

void find_handoff(const struct profile *profile)
{
    static const struct wait_rule rule = {is_fed, bottleneck_subject, claim_handoff};
    if (profile->has_stacks)
        wait_rule_apply(&rule, profile);
    else
        VEC_EACH (subject, &profile->subjects)
            judge_tasks(profile, subject);
}
