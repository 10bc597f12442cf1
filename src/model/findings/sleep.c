/* The rule `sleep`: a subject sleeps on purpose in the middle of its work. */
#include "model/findings/site.h"
#include "model/findings/wait_groups.h"

#define ADVICE "Wait for the event and not for the clock, or shorten the delay."

static bool is_sleep(const struct task_time *time, const struct observed_wait *seen)
{
    (void)time;
    return seen->wait.type == WAIT_ON_SLEEP;
}

/* A function such as sleep_ms only passes the call on, so its caller is the one to blame. */
static const struct path *sleeper(const struct path *stack)
{
    const struct path *function = stack ? stack_site(stack).function : NULL;
    while (function && strcasestr(function->key.name, "sleep") && stack_caller(function))
        function = stack_caller(function);
    return function;
}

static const void *sleeper_name(const struct profile *profile, const struct task_time *time,
                                const struct observed_wait *seen)
{
    (void)profile, (void)time;
    const struct path *const function = sleeper(seen->stack);
    return function ? function->key.name : NULL;
}

static void claim_sleep(const struct profile *profile, const struct rule_subject *subject,
                        const struct wait_group *group)
{
    const struct finding finding = {FINDING_SLEEP, .advice = ADVICE, .ns = group->ns,
                                    .cause = group->cause};
    if (!group->main->stack) {
        claim_wait_on(profile, subject, group, finding, NULL, "name the function");
        return;
    }
    struct claim *const claim = claim_add(profile, subject, finding, "%s sleeps %s of its time",
                                          subject->name, subject_percent(subject, group->ns).text);
    claim->only_explains = group->time->owner->may_be_driver;
    const struct path *const function = group->cause ? sleeper(group->main->stack) : NULL;
    if (function)
        xappendf(&claim->finding.message, " in %s", function->key.name);
    if (function && function_line(function))
        xappendf(&claim->finding.message, ", at %s", function_line(function));
}

void find_sleep(const struct profile *profile)
{
    static const struct wait_rule rule = {is_sleep, sleeper_name, claim_sleep};
    wait_rule_apply(&rule, profile);
}
