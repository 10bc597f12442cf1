/* The rule `gc`: Python's garbage collector takes much of a task's or a thread's time. */
#include "model/data/pseudo.h"
#include "model/findings/hot_spots.h"
#include "model/findings/rule.h"

#define ADVICE                                                                                 \
    "Make fewer container objects, call gc.freeze() once long-lived data is loaded, or raise " \
    "gc.set_threshold()."

static void judge_subject(const struct profile *profile, const struct rule_subject *subject)
{
    hot_spots spots = hot_spots_find(subject, 1, stack_collecting_ns, NULL);
    struct totals samples = {0};
    VEC_EACH (spot, &spots)
        totals_add(&samples, &spot->samples);
    if (spots.count && samples_are_significant(profile, subject, &samples)) {
        const uint64_t ns = subject_estimate_ns(subject, &samples);
        struct claim *const claim = claim_add(
            profile, subject,
            (struct finding){FINDING_GC, .advice = ADVICE, .ns = ns, .cause = STACK_COLLECTING},
            "%s spends %s of its time in garbage collection", subject->name,
            subject_percent(subject, ns).text);
        const struct hot_spot *const top = spots.items;
        if (top->function && top->samples.sum_ns > samples.sum_ns / 2)
            xappendf(&claim->finding.message, ", mostly set off by %s", top->function);
    }
    hot_spots_free(&spots);
}

void find_gc(const struct profile *profile)
{
    VEC_EACH (subject, &profile->subjects)
        judge_subject(profile, subject);
}
