/*
 * Explains why some instances of a task take longer than its usual ones, by comparing their
 * samples. Code that both run alike cancels out, so the usual hot function is never blamed for the
 * excess.
 */
#pragma once

#include "model/findings/profile.h"
#include "model/query/sample_sums.h"

/* One side of the comparison. */
struct cohort {
    struct totals totals; /* of its instances, with their measures if those are known */
    struct sample_sums samples;
    instance_list instances; /* empty if only sums are known; borrowed */
};

/* Sums the instances, and their samples. */
struct cohort cohort_of(instance_list instances);
void cohort_free(struct cohort *cohort);

static inline double cohort_mean_ns(const struct cohort *cohort)
{
    return totals_mean_ns(&cohort->totals);
}

struct excess {
    /* "in grow_index, most at index.c:9", or "sleeping in retry". Null if no cause is known. */
    char *words;
    const char *cause; /* as in a finding */
    enum sample_state state;
    struct stack_sum heaviest; /* of the cause's stacks */
    double ns;                 /* how much more an instance spends there */
    uint64_t sample_count;
    bool is_beyond_chance;
    bool is_distinctive; /* it has at least twice the share that it has in usual instances */
};

/* The state is SAMPLE_READY, with no words, if waiting for a CPU explains it. Free the words. */
struct excess excess_explain(const struct process *process, const struct cohort *slow,
                             const struct cohort *usual);

/* Whether waiting for a CPU is to blame for an excess, given how long both sides ran. */
bool excess_is_cpu_wait(double excess_ns, double more_ready_ns, double cpu_ns, double usual_cpu_ns);

/* Whether a rule may name the cause: it is beyond chance, and no wait for work. */
bool excess_is_proven(const struct profile *profile, const struct excess *excess);

/* From measures alone, the state that grew most. SAMPLE_STATES if they are not known. */
enum sample_state excess_state(const struct totals *slow, const struct totals *usual);

/* The end of a sentence that names no function, such as ", blocked". Empty if it is unknown. */
struct short_text excess_describe_state(enum sample_state state);

/* Whether the process waited so long for CPUs that this alone may be behind so much lost time. */
bool may_be_starvation(const struct profile *profile, double lost_ns);
