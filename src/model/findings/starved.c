/* The rule `starved`: a subject is ready to run, but something else has the CPU. */
#include "model/findings/wait_groups.h"

#define QUOTA_ADVICE "Raise the CPU limit of its container or service, or use fewer threads."

/* One text for all waits for the process's own threads, so that their claims merge. */
#define OWN_THREADS "the threads of its own process"

struct rival {
    const struct wait *wait; /* the most common of its kind */
    uint64_t wait_ns, ns;
};

/* Returns the time of the subject's samples that name a rival. */
static uint64_t add_rivals(struct map *rivals, const struct rule_subject *subject)
{
    uint64_t named_ns = 0;
    VEC_EACH (stack, &subject->stacks) {
        const struct wait *const wait = stack_wait(stack->path);
        if (!wait_is_for_cpu(wait))
            continue;
        const bool is_own = wait->type == WAIT_ON_CPU_THREAD || wait->type == WAIT_ON_CPU_CROWD;
        const char *const key = is_own ? NULL : wait->object;
        struct rival *const rival = MAP_GET(struct rival, rivals, key);
        const uint64_t ns = stack->samples.sum_ns;
        if (ns > rival->wait_ns)
            *rival = (struct rival){wait, ns, rival->ns};
        rival->ns += ns;
        named_ns += ns;
    }
    return named_ns;
}

/* The rival that most of the ready samples name, among those that name any. Null if none does. */
static const struct wait *main_rival(const struct profile *profile,
                                     const struct rule_subject *subject)
{
    struct map rivals = {0};
    uint64_t named_ns = add_rivals(&rivals, subject);
    /* The rows beneath a row follow it. */
    const struct rule_subject *const end = profile->subjects.items + profile->table.rows.count;
    for (const struct rule_subject *part = subject + 1;
         part < end && path_is_within(part->row->path, subject->row->path); part++)
        named_ns += add_rivals(&rivals, part);
    const struct wait *found = NULL;
    MAP_EACH (const struct rival, rival, &rivals)
        if (rival->ns > named_ns / 2 && rival->wait->object)
            found = rival->wait;
    map_free(&rivals);
    return found;
}

/* What the rival does, if it is being judged too. */
static const struct rule_subject *subject_of_rival(const struct profile *profile,
                                                   const struct wait *wait)
{
    if (wait->type == WAIT_ON_CPU_THREAD)
        return thread_main_subject(
            profile, wait_survey_thread(profile->waits, profile_thread(profile, wait->id)));
    const struct profile *const other = wait->type == WAIT_ON_CPU_CROWD ? profile
                                        : wait->type == WAIT_ON_CPU_PROCESS
                                            ? profile_of_process(profile, wait->id)
                                            : NULL;
    return other ? other->busiest : NULL;
}

/*
 * Two threads that share a CPU each wait for the other, but only one is reported: the one with
 * marks, or else the one that uses less CPU time, or else the first.
 */
static bool is_victim(const struct rule_subject *subject, const struct rule_subject *rival)
{
    if (!rival || rival == subject || !totals_are_starved(&rival->self))
        return true;
    if (!subject->row != !rival->row)
        return subject->row != NULL;
    const uint64_t own_ns = totals_split(&subject->self).cpu_ns,
                   rival_ns = totals_split(&rival->self).cpu_ns;
    if (own_ns < rival_ns / 4 * 3 || rival_ns < own_ns / 4 * 3)
        return own_ns < rival_ns;
    return subject->process == rival->process
               ? subject < rival
               : subject->process->identity.pid < rival->process->identity.pid;
}

static void append_rival(const struct profile *profile, struct claim *claim,
                         const struct wait *wait)
{
    char **const message = &claim->finding.message;
    const struct rule_subject *const rival = claim->culprit;
    claim->finding.cause = wait->object;
    if (wait->type == WAIT_ON_CPU_PROCESS) {
        xappendf(message, ", which %s (PID %d) uses", wait->object, wait->id);
    } else if (wait->type == WAIT_ON_CPU_QUOTA) {
        claim->finding.advice = QUOTA_ADVICE;
        xappendf(message, ", since its cgroup is throttled to a quota of %s", wait->object);
    } else if (wait->type == WAIT_ON_CPU_CROWD) {
        claim->finding.cause = OWN_THREADS;
        xappendf(message, ", since the process has %s on %s", wait->object,
                 wait->detail ? wait->detail : "too few");
    } else {
        claim->finding.cause = OWN_THREADS;
        const struct thread *const thread = profile_thread(profile, wait->id);
        xappendf(message, ", which its thread %s uses",
                 rival && rival->pool ? rival->name
                 : thread             ? profile_thread_name(profile, thread)
                                      : wait->object);
        if (wait->detail)
            xappendf(message, " in %s", wait->detail);
    }
}

static bool is_starved(const struct profile *profile, const struct rule_subject *subject)
{
    const uint64_t ns = totals_split(&subject->self).ready_ns;
    return totals_are_starved(&subject->self) && !subject->is_idle &&
           (double)ns >= MIN_SHARE * (double)subject->total_ns && is_worth_telling(profile, ns);
}

static bool any_task_is_starved(const struct profile *profile)
{
    for (size_t i = 0; i < profile->all.count; i++)
        VEC_EACH (subject, &profile->all.items[i].subjects)
            if (subject->row && is_starved(&profile->all.items[i], subject))
                return true;
    return false;
}

/* A thread that wakes when the sampler does is often seen on the CPU, though it hardly runs. */
static bool is_bystander(const struct profile *profile, const struct wait *wait)
{
    const struct thread *const thread =
        wait->type == WAIT_ON_CPU_THREAD ? profile_thread(profile, wait->id) : NULL;
    return thread && thread_is_idle(profile->waits, thread);
}

static struct claim *claim_starved(const struct profile *profile,
                                   const struct rule_subject *subject, uint64_t ns)
{
    const struct wait *wait = main_rival(profile, subject);
    if (wait && is_bystander(profile, wait))
        wait = NULL;
    const struct rule_subject *const rival = wait ? subject_of_rival(profile, wait) : NULL;
    struct claim *const claim = claim_add(
        profile, subject,
        (struct finding){FINDING_STARVED, .advice = warning_meaning(WARNING_STARVED), .ns = ns,
                         .cause = "a CPU"},
        "%s waits %s of its time for a CPU", subject->name, subject_percent(subject, ns).text);
    claim->stacks_would = profile->has_stacks ? NULL : "say who has it";
    claim->culprit = rival == subject ? NULL : rival;
    claim->is_only_warning = !is_victim(subject, rival) || !is_worth_telling(profile, ns);
    if (wait)
        append_rival(profile, claim, wait);
    /* Another program's victim is not slow code, so its hot function only ends this sentence. */
    if (wait && wait->type == WAIT_ON_CPU_PROCESS && !rival &&
        ns > totals_split(&subject->self).cpu_ns / 4 * 3)
        claim->culprit = subject;
    return claim;
}

static uint64_t ready_ns_of(const struct row *row)
{
    return !row->is_idle && totals_are_starved(&row->total) ? totals_split(&row->total).ready_ns
                                                            : 0;
}

/* The starved task that waited longest, or the innermost that has nearly all of that wait. */
static const struct row *most_starved(const struct table *table)
{
    const struct row *worst = NULL;
    VEC_EACH (row, &table->rows)
        if (ready_ns_of(*row) > (worst ? ready_ns_of(worst) : 0))
            worst = *row;
    const uint64_t nearly_all_ns = worst ? ready_ns_of(worst) / 4 * 3 : 0;
    for (const struct row *part = worst ? worst->first_child : NULL; part;) {
        const bool has_it = ready_ns_of(part) >= nearly_all_ns;
        worst = has_it ? part : worst;
        part = has_it ? part->first_child : part->next_sibling;
    }
    return worst;
}

/*
 * Claims are about self time, so that they add up. But many parts may each wait only a little, so
 * the worst task is also judged with its parts. That claim is the process's warning.
 */
void find_starved(const struct profile *profile)
{
    bool has_claimed = false, has_claimed_pool = false;
    VEC_EACH (subject, &profile->subjects) {
        if (!is_starved(profile, subject))
            continue;
        /* Where tasks are starved, the pools that wait beside them add nothing. Those come last. */
        if (!subject->row && !has_claimed_pool && any_task_is_starved(profile))
            break;
        claim_starved(profile, subject, totals_split(&subject->self).ready_ns);
        has_claimed = true;
        has_claimed_pool = !subject->row;
    }
    const struct row *const worst = most_starved(&profile->table);
    if (worst) {
        struct claim *const claim =
            claim_starved(profile, profile_task(profile, worst->path), ready_ns_of(worst));
        claim->warning_count = 1;
        claim->is_only_warning |= has_claimed;
    }
}
