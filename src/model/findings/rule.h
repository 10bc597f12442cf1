/*
 * What a rule gets and gives. A rule looks at the profile of one process, and claims each cause
 * that it can prove. It need not care what other rules claim, since the judge merges claims.
 * A wrong finding is worse than none, so a rule stays silent where the evidence is thin.
 */
#pragma once

#include "model/findings/finding.h"
#include "model/findings/profile.h"

#define FINDING_RULE(name, code, stake) void find_##code(const struct profile *profile);
FINDING_LIST(FINDING_RULE)

struct claim {
    struct finding finding;
    const struct rule_subject *subject; /* null if it is about the whole process */
    /* The work that the subject waits for, if known. A claim about that work joins this one. */
    const struct rule_subject *culprit;
    /* Without stacks: what --stacks would do, such as "name the file". It ends the message. */
    const char *stacks_would;
    bool only_explains; /* it may join a claim whose culprit it is, but is no finding by itself */
    const char *group_cause; /* what a slow group does that the rest do not; or null */
    uint64_t rank_ns;        /* the most time at stake in any claim that this one stands for */

    /* If not zero, the claim also raises the warning of its code, with this count. */
    uint64_t warning_count;
    bool is_only_warning; /* it is true, but is too small for a finding, or is about a victim */
};

typedef struct claim_list {
    struct claim *items;
    size_t count, capacity;
    struct map hangs; /* uint64_t, by subject: how long it has hung */
} claim_list;

/*
 * The rule sets the finding's code, advice, ns, and if it has them its cause and evidence. The
 * rest comes from the subject, unless the rule has set it. The result is good until the next call.
 */
struct claim *claim_add(const struct profile *profile, const struct rule_subject *subject,
                        struct finding finding, const char *format, ...) PRINTF(4, 5);

/* The judge drops the findings on this subject, which may be null, that such a hang explains. */
void claims_note_hang(const struct profile *profile, const struct rule_subject *subject,
                      uint64_t hang_ns);

/* A cause needs about a tenth of its task's time. */
#define MIN_SHARE 0.1

/* Whether `hits` among so many independent trials show that their true share is above `share`. */
bool is_beyond_chance(double hits, double trials, double share);

/* Whether this time is worth the user's attention, and no chore of a nearly idle program. */
bool is_worth_telling(const struct profile *profile, uint64_t ns);

/* Whether these of its samples are worth telling, and beyond chance a tenth of the subject. */
bool samples_are_significant(const struct profile *profile, const struct rule_subject *subject,
                             const struct totals *samples);

/* "72%", for this much of the subject's time. It is never above 100%. */
struct short_text subject_percent(const struct rule_subject *subject, uint64_t ns);
