/* The rule `imbalance`: the threads of an OpenMP region wait long for the slowest of them. */
#include "model/findings/rule.h"

#define ADVICE "Divide the work more evenly, or try schedule(dynamic) or smaller chunks."

/* From a name such as "solve$omp$parallel:4@a.c:16:1". Zero for any other row. */
static unsigned long team_size(const struct row *row)
{
    static const char marker[] = "$omp$parallel:";
    const char *const found = strstr(row->path->key.name, marker);
    return found ? strtoul(found + strlen(marker), NULL, 10) : 0;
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
                      "the %lu threads of %s wait %s of its time for the slowest of them", threads,
                      subject->name, subject_percent(subject, ns).text);
    }
}
