/* The rule `child`: a subject waits for another program to end, or on a pipe to or from one. */
#include "model/findings/wait_groups.h"

#define ADVICE "Make that program faster, run it less often, or go on without waiting for it."

/* A pipe that a process of the same program keeps full or empty is left to `handoff`. */
static bool is_on_child(const struct task_time *time, const struct observed_wait *seen)
{
    const struct wait *const wait = &seen->wait;
    return wait->type == WAIT_ON_CHILD ||
           (wait->type == WAIT_ON_PIPE && wait->is_output && wait->detail && !time->producer);
}

static const void *program_of(const struct profile *profile, const struct task_time *time,
                              const struct observed_wait *seen)
{
    (void)profile, (void)time;
    return seen->wait.type == WAIT_ON_CHILD ? seen->wait.object : seen->wait.detail;
}

static void claim_child(const struct profile *profile, const struct rule_subject *subject,
                        const struct wait_group *group)
{
    const struct wait *const wait = &group->main->wait;
    char *const object = !group->cause ? xstrcopy("child processes")
                         : wait->detail && wait->object
                             ? wait_describe(wait)
                             : xprintf("its child %s", (const char *)group->cause);
    struct claim *const claim =
        claim_wait_on(profile, subject, group,
                      (struct finding){FINDING_CHILD, .advice = ADVICE, .cause = group->cause},
                      object, "name the program");
    claim->culprit = thread_main_subject(profile, group->time->producer);
    free(object);
}

void find_child(const struct profile *profile)
{
    static const struct wait_rule rule = {is_on_child, program_of, claim_child};
    wait_rule_apply(&rule, profile);
}
