/* What the rules about waits share: sums of a subject's waits by their cause, and their wording. */
#pragma once

#include "model/findings/rule.h"

struct wait_group {
    const void *cause;
    const struct observed_wait *main; /* the largest of them */
    const struct task_time *time;     /* where that one was */
    uint64_t count, sampled_ns;
    uint64_t ns;              /* the estimate */
    bool has_several_threads; /* for a lock: it had more than one holder */
};

struct wait_groups {
    struct wait_group all;
    VEC(struct wait_group) by_cause; /* the largest first */
};

/* How a rule picks and groups the waits that hold up work (PURPOSE_ANSWER), and reports them. */
struct wait_rule {
    bool (*selects)(const struct task_time *time, const struct observed_wait *seen);
    /* An interned text or another lasting address; null if the cause is unknown. */
    const void *(*cause_of)(const struct profile *profile, const struct task_time *time,
                            const struct observed_wait *seen);
    /* Gets each significant cause; or failing any, all of the waits with a null `cause`. */
    void (*claim)(const struct profile *profile, const struct rule_subject *subject,
                  const struct wait_group *group);
};

void wait_rule_apply(const struct wait_rule *rule, const struct profile *profile);

/* A `cause_of` that gives the wait's object. */
const void *wait_object_as_cause(const struct profile *profile, const struct task_time *time,
                                 const struct observed_wait *seen);

/*
 * Claims "save waits 88% of its time in fsync on OBJECT, under write_log". Without stacks, it
 * says where the task was seen, and what --stacks would do.
 */
struct claim *claim_wait_on(const struct profile *profile, const struct rule_subject *subject,
                            const struct wait_group *group, struct finding finding,
                            const char *object, const char *stacks_would);

/* The profile of a process, if it is being judged. */
const struct profile *profile_of_process(const struct profile *profile, int32_t pid);

/* The subject that has the `main_time` of a thread, of any process. Either may be null. */
const struct rule_subject *thread_main_subject(const struct profile *profile,
                                               const struct thread_time *thread);
