#include "model/findings/wait_groups.h"

#include "model/findings/site.h"

/* Fewer samples with a known cause than this cannot stand for those without. */
enum { MIN_KNOWN = 3 };

static void group_add(struct wait_group *group, const struct task_time *time,
                      const struct observed_wait *seen)
{
    group->has_several_threads |= group->main && (group->main->wait.object != seen->wait.object ||
                                                  group->main->wait.id != seen->wait.id);
    if (!group->main || seen->ns > group->main->ns) {
        group->main = seen;
        group->time = time;
    }
    group->count += seen->count;
    group->sampled_ns += seen->ns;
}

/* Waits whose cause is unknown are shared among the known causes, in proportion. */
static struct wait_groups sum_waits(const struct wait_rule *rule, const struct profile *profile,
                                    const struct rule_subject *subject)
{
    struct wait_groups groups = {0};
    struct wait_group known = {0};
    struct map by_cause = {0};
    VEC_EACH (time, &subject->times) {
        VEC_EACH (each, &(*time)->waits) {
            if (each->purpose != PURPOSE_ANSWER || !rule->selects(*time, each))
                continue;
            group_add(&groups.all, *time, each);
            const void *const cause = rule->cause_of(profile, *time, each);
            if (!cause)
                continue;
            struct wait_group *const group = MAP_GET(struct wait_group, &by_cause, cause);
            group->cause = cause;
            group_add(group, *time, each);
            group_add(&known, *time, each);
        }
    }
    const bool stands_for_all = known.count >= MIN_KNOWN && known.sampled_ns;
    const double scale =
        stands_for_all ? (double)groups.all.sampled_ns / (double)known.sampled_ns : 1;
    MAP_EACH (struct wait_group, group, &by_cause) {
        group->sampled_ns = (uint64_t)((double)group->sampled_ns * scale);
        group->count = (uint64_t)((double)group->count * scale);
        vec_push(&groups.by_cause, *group);
    }
    map_free(&by_cause);
    vec_sort_by(group, &groups.by_cause, DESCENDING(group->sampled_ns));
    return groups;
}

/* Snapshots are few, so they stand for all blocked time only if most show waits for answers. */
static bool judge_snapshots(const struct profile *profile, const struct rule_subject *subject,
                            struct wait_group *group)
{
    uint64_t answers_ns = 0;
    VEC_EACH (time, &subject->times)
        answers_ns += task_time_waits_ns(*time, PURPOSE_ANSWER);
    group->ns = totals_split(&subject->self).blocked_ns;
    return answers_ns > group->ns / 3 * 2 && group->sampled_ns > answers_ns / 2 &&
           group->ns > subject->total_ns / 4 && is_worth_telling(profile, group->ns);
}

/* Sets the group's `ns`, and returns whether it is significant. */
static bool judge(const struct profile *profile, const struct rule_subject *subject,
                  struct wait_group *group)
{
    if (!group->main->stack)
        return judge_snapshots(profile, subject, group);
    const struct totals samples = {
        group->count, group->sampled_ns,
        .measures = {.measured_ns = group->sampled_ns, .blocked_ns = group->sampled_ns}};
    group->ns = subject_estimate_ns(subject, &samples);
    return samples_are_significant(profile, subject, &samples);
}

/* A subject's waits for a cause that are a large enough share of it, but too few by themselves. */
struct minor_wait {
    const struct rule_subject *subject;
    struct wait_group group;
};

/* One cause may hold up many tasks, each only a little. */
struct shared_cause {
    uint64_t count, ns;
    VEC(struct minor_wait) minor;
};

static void apply_to_subject(const struct wait_rule *rule, const struct profile *profile,
                             const struct rule_subject *subject, struct map *causes)
{
    struct wait_groups groups = sum_waits(rule, profile, subject);
    bool has_cause = false;
    VEC_EACH (group, &groups.by_cause) {
        /* A cause must stand out among these waits, as one file of a thousand does not. */
        if (group->sampled_ns <= groups.all.sampled_ns / 5 * 2)
            continue;
        const bool is_significant = judge(profile, subject, group);
        const bool is_minor = !is_significant && group->main->stack && !subject->is_idle &&
                              !profile->has_biased_stacks &&
                              (double)group->ns >= 2 * MIN_SHARE * (double)subject->total_ns;
        if (!is_significant && !is_minor)
            continue;
        struct shared_cause *const cause = MAP_GET(struct shared_cause, causes, group->cause);
        cause->count += group->count;
        cause->ns = amount_add(cause->ns, group->ns);
        if (is_minor)
            vec_push(&cause->minor, (struct minor_wait){subject, *group});
        else
            rule->claim(profile, subject, group);
        has_cause |= is_significant;
    }
    if (!has_cause && groups.all.main && judge(profile, subject, &groups.all))
        rule->claim(profile, subject, &groups.all);
    vec_free(&groups.by_cause);
}

void wait_rule_apply(const struct wait_rule *rule, const struct profile *profile)
{
    enum { MIN_SAMPLES = 20 };
    struct map causes = {0};
    VEC_EACH (subject, &profile->subjects)
        apply_to_subject(rule, profile, subject, &causes);
    MAP_EACH (struct shared_cause, cause, &causes) {
        if (cause->count >= MIN_SAMPLES && is_worth_telling(profile, cause->ns))
            VEC_EACH (each, &cause->minor)
                rule->claim(profile, each->subject, &each->group);
        vec_free(&cause->minor);
    }
    map_free(&causes);
}

const void *wait_object_as_cause(const struct profile *profile, const struct task_time *time,
                                 const struct observed_wait *seen)
{
    (void)profile, (void)time;
    return seen->wait.object;
}

struct claim *claim_wait_on(const struct profile *profile, const struct rule_subject *subject,
                            const struct wait_group *group, struct finding finding,
                            const char *object, const char *stacks_would)
{
    const struct short_text percent = subject_percent(subject, finding.ns = group->ns);
    if (!group->main->stack) {
        struct claim *const claim = claim_add(
            profile, subject, finding, "%s is blocked for %s of its time, and was seen in %s",
            subject->name, percent.text, group->main->call);
        claim->stacks_would = stacks_would;
        return claim;
    }

    const struct site site = stack_site(group->main->stack);
    struct claim *const claim = claim_add(
        profile, subject, finding, "%s waits %s of its time%s%s on %s", subject->name, percent.text,
        site.callee ? " in " : "", site.callee ? site.callee->key.name : "", object);
    if (site.function && strcmp(site.function->key.name, subject->name) != 0)
        xappendf(&claim->finding.message, ", under %s", site.function->key.name);
    return claim;
}

const struct profile *profile_of_process(const struct profile *profile, int32_t pid)
{
    for (size_t i = profile->all.count; pid && i-- > 0;)
        if (profile->all.items[i].process->identity.pid == pid)
            return &profile->all.items[i];
    return NULL;
}

const struct rule_subject *thread_main_subject(const struct profile *profile,
                                               const struct thread_time *thread)
{
    if (thread && thread->process != profile->process)
        profile = profile_of_process(profile, thread->process->identity.pid);
    if (!thread || !profile || profile->process != thread->process)
        return NULL;
    const struct path *const task = thread->main_time->task;
    return task ? profile_task(profile, task) : profile_outside(profile, thread->thread);
}
