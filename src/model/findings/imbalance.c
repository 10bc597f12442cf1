/* The rule `imbalance`: the threads of an OpenMP region wait long for the slowest of them. */
#include "model/findings/rule.h"
#include "util/text.h"

#define ADVICE "Divide the work more evenly, or try schedule(dynamic) or smaller chunks."

/* From a name such as "solve$omp$parallel:4@a.c:16:1". Zero for any other row. */
static unsigned long team_size(const struct row *row)
{
    static const char marker[] = "$omp$parallel:";
    const char *const found = strstr(row->path->key.name, marker);
    return found ? strtoul(found + strlen(marker), NULL, 10) : 0;
}

/* GCC tells the runtime no name. If only one of its parallel bodies was sampled, that has one. */
static const char *region_name(const struct profile *profile, const struct rule_subject *region)
{
    const char *found = NULL;
    if (!text_starts_with(region->name, "unknown"))
        return region->name;
    VEC_EACH (subject, &profile->subjects) {
        VEC_EACH (stack, &subject->stacks) {
            const struct path *frame = stack->path;
            while (frame && !strstr(frame->key.name, "._omp_fn."))
                frame = frame->key.parent;
            if (frame && found && found != frame->key.name)
                return region->name;
            found = frame ? frame->key.name : found;
        }
    }
    return found ? found : region->name;
}

void find_imbalance(const struct profile *profile)
{
    VEC_EACH (subject, &profile->subjects) {
        const uint64_t waited_ns = subject->row ? subject->row->total.measures.imbalance_ns : 0;
        const unsigned long threads = waited_ns ? team_size(subject->row) : 0;
        if (threads < 2)
            continue;
        /* Even shares would save the mean wait, unless threads were late for want of a CPU. */
        const uint64_t ns = waited_ns / threads;
        if (ns >= subject->total_ns / 5 && is_worth_telling(profile, ns) &&
            profile_ready_ns(profile) < waited_ns / 2)
            claim_add(profile, subject,
                      (struct finding){FINDING_IMBALANCE, .advice = ADVICE, .ns = ns,
                                       .evidence.type = EVIDENCE_TIMELINE},
                      "%s waits %s of its time for the slowest of its %lu threads",
                      region_name(profile, subject), subject_percent(subject, ns).text, threads);
    }
}
