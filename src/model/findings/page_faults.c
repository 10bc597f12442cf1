/* The rule `page_faults`: much of the running time goes to touching pages that are new. */
#include "model/data/pseudo.h"
#include "model/findings/hot_spots.h"
#include "model/findings/rule.h"

#define ADVICE "Reuse the memory, or reserve it once, in place of allocating it anew each time."

/* "2100 page faults each" if the count is known, and is nearly all from that one place. */
static struct short_text describe_faults(const struct rule_subject *subject, bool has_one_source)
{
    const uint64_t count = subject->row ? subject->row->ended.totals.count : 0;
    const uint64_t each = subject->self.measures.page_faults / MAX(count, 1);
    return count > 1 && each > 1 && has_one_source
               ? format_short("%s page faults each", format_count(each).text)
               : format_short("page faults");
}

static uint64_t in_faults_ns(const struct sampled_stack *stack, const void *context)
{
    (void)context;
    const struct totals *const samples = &stack->samples;
    return samples->sum_ns / MAX(samples->count, 1) *
           MIN(samples->measures.page_faults, samples->count);
}

/* A function that mostly computes is hot code, though it also faults. */
static bool faults_matter_in(const struct rule_subject *subject, const struct hot_spot *faults)
{
    hot_spots spots = hot_spots_find(subject, 1, stack_working_ns, NULL);
    uint64_t running_ns = 0;
    VEC_EACH (spot, &spots)
        running_ns += spot->function == faults->function ? spot->samples.sum_ns : 0;
    hot_spots_free(&spots);
    return faults->samples.sum_ns >= running_ns / 4;
}

/*
 * Where the kernel may not be sampled, each fault counts only as long as the cheapest takes. The
 * rest of its cost is then in the kernel's time without a stack, unless that is far too much.
 */
static struct totals rest_of_cost(const struct rule_subject *subject, const struct hot_spot *faults)
{
    struct totals rest = {0};
    VEC_EACH (stack, &subject->stacks)
        if (strcmp(stack->path->key.name, STACK_IN_KERNEL) == 0)
            totals_add(&rest, &stack->samples);
    const uint64_t ns = faults->samples.sum_ns;
    return rest.sum_ns > ns / 4 && rest.sum_ns < 3 * ns ? rest : (struct totals){0};
}

static void judge_stacks(const struct profile *profile, const struct rule_subject *subject)
{
    hot_spots spots = hot_spots_find(subject, 1, in_faults_ns, NULL);
    const struct hot_spot *const spot = spots.items;
    if (spots.count && spot->function &&
        samples_are_significant(profile, subject, &spot->samples) &&
        faults_matter_in(subject, spot)) {
        const struct totals rest = rest_of_cost(subject, spot);
        const uint64_t ns =
            subject_estimate_ns(subject, &spot->samples) + subject_estimate_ns(subject, &rest);
        const bool has_one_source =
            spot->samples.count >= subject->sampled.measures.page_faults / 5 * 4;
        char *const where = hot_spot_describe(spot, true);
        claim_add(profile, subject,
                  (struct finding){FINDING_PAGE_FAULTS, .advice = ADVICE, .ns = ns,
                                   .cause = spot->function},
                  "%s spends %s of its time %s %s, in %s", subject->name,
                  subject_percent(subject, ns).text, rest.count ? "in the kernel, with" : "on",
                  describe_faults(subject, has_one_source).text, where);
        free(where);
    }
    hot_spots_free(&spots);
}

/* A fault takes 400 ns or more, so at this rate faults take at least a tenth of the time. */
enum { MAX_NS_BETWEEN_FAULTS = 4000 };

static void judge_counts(const struct profile *profile, const struct rule_subject *subject)
{
    const uint64_t ns = totals_split(&subject->self).cpu_ns;
    const uint64_t faults = subject->self.measures.page_faults;
    if (faults > ns / MAX_NS_BETWEEN_FAULTS && ns >= subject->total_ns / 5 &&
        subject->row->ended.totals.count > 1 && is_worth_telling(profile, ns))
        claim_add(profile, subject,
                  (struct finding){FINDING_PAGE_FAULTS, .advice = ADVICE, .ns = ns,
                                   .cause = subject->name},
                  "%s runs for %s of its time, with %s, one every %s", subject->name,
                  subject_percent(subject, ns).text, describe_faults(subject, true).text,
                  format_duration(ns / faults).text)
            ->stacks_would = "name the function";
}

void find_page_faults(const struct profile *profile)
{
    VEC_EACH (subject, &profile->subjects) {
        if (profile->has_stacks)
            judge_stacks(profile, subject);
        else
            judge_counts(profile, subject);
    }
}
