#include "model/findings/excess.h"

#include "model/findings/rule.h"
#include "model/findings/suspects.h"

enum { MIN_SAMPLES = 3, MIN_USUAL_SAMPLES = 15 };

/* A cause must explain this much of the excess that is not a wait for a CPU. */
static const double min_explained_share = 0.4;

/* On a busy machine, far more running also means more waiting. The work is then the cause. */
bool excess_is_cpu_wait(double excess_ns, double more_ready_ns, double cpu_ns, double usual_cpu_ns)
{
    const bool ran_far_more = cpu_ns - usual_cpu_ns > MAX(usual_cpu_ns, excess_ns / 20);
    return more_ready_ns > excess_ns / 2 && !ran_far_more;
}

struct cohort cohort_of(instance_list instances)
{
    struct cohort cohort = {.instances = instances};
    VEC_EACH (each, &instances) {
        const struct totals totals =
            each->slow ? slow_totals(each->slow)
                       : (struct totals){1, .sum_ns = span_duration_ns(&each->span)};
        totals_add(&cohort.totals, &totals);
    }
    sample_sums_add(&cohort.samples, instances.items, instances.count, THREADS_OF_PARTS);
    return cohort;
}

void cohort_free(struct cohort *cohort)
{
    sample_sums_free(&cohort->samples);
}

struct cohort_pair {
    const struct cohort *slow, *usual;
    double period_ns;
    bool knows_usual; /* enough samples were taken during the usual instances */
};

static double per_instance(const struct cohort *cohort, uint64_t sampled_ns)
{
    return (double)sampled_ns / (double)MAX(cohort->samples.instance_count, 1);
}

/* Where too little is known of usual instances, all of their time may be in the suspect. */
static double gain_of(const struct cohort_pair *sides, const struct suspect *suspect)
{
    const double usual_ns = sides->knows_usual ? per_instance(sides->usual, suspect->usual_ns)
                                               : cohort_mean_ns(sides->usual);
    return per_instance(sides->slow, suspect->slow_ns) - usual_ns;
}

static bool is_distinctive(const struct cohort_pair *sides, const struct suspect *suspect)
{
    return sides->knows_usual &&
           per_instance(sides->slow, suspect->slow_ns) * cohort_mean_ns(sides->usual) >=
               2 * per_instance(sides->usual, suspect->usual_ns) * cohort_mean_ns(sides->slow);
}

/* A wait for a handoff mirrors the work that it waits for, which is the better answer. */
static double weight_of(const struct cohort_pair *sides, const struct suspect *suspect)
{
    const bool is_handoff =
        suspect->is_wait && wait_is_for_handoff(stack_wait(suspect->heaviest.stack));
    return gain_of(sides, suspect) / (is_handoff ? 2 : 1);
}

/*
 * A function's gain includes that of its callees, so several suspects explain nearly the same. The
 * innermost is the most precise, unless usual instances are in it too, and not in its caller.
 */
static const struct suspect *choose(const struct cohort_pair *sides, const struct map *suspects)
{
    const struct suspect *largest = NULL;
    MAP_EACH (const struct suspect, each, suspects)
        if (!largest || weight_of(sides, each) > weight_of(sides, largest))
            largest = each;
    if (!largest || largest->is_wait)
        return largest;

    const struct suspect *best = largest;
    MAP_EACH (const struct suspect, each, suspects) {
        const int order = COMPARE(is_distinctive(sides, each), is_distinctive(sides, best));
        if (!each->is_wait && gain_of(sides, each) >= 0.6 * gain_of(sides, largest) &&
            (order > 0 || (order == 0 && each->depth > best->depth)))
            best = each;
    }
    return best;
}

/* If the suspect had not grown, its samples would divide between the sides as instances do. */
static bool is_significant(const struct cohort_pair *sides, const struct suspect *suspect)
{
    const double hits = (double)suspect->slow_ns / sides->period_ns;
    const double slow_count = (double)sides->slow->samples.instance_count;
    if (!sides->knows_usual)
        return is_beyond_chance(hits, slow_count * cohort_mean_ns(sides->slow) / sides->period_ns,
                                cohort_mean_ns(sides->usual) / cohort_mean_ns(sides->slow));
    return is_beyond_chance(hits, hits + (double)suspect->usual_ns / sides->period_ns,
                            slow_count /
                                (slow_count + (double)sides->usual->samples.instance_count));
}

/* The mean instance, as measured or else as sampled. */
static struct split mean_split(const struct cohort *cohort)
{
    const bool is_measured = totals_split(&cohort->totals).is_known;
    const struct split all = totals_split(is_measured ? &cohort->totals : &cohort->samples.all);
    const uint64_t count =
        MAX(is_measured ? cohort->totals.count : cohort->samples.instance_count, 1);
    return (struct split){is_measured, all.cpu_ns / count, all.ready_ns / count,
                          all.blocked_ns / count};
}

static double more_ready_ns(const struct cohort_pair *sides)
{
    return (double)amount_subtract(mean_split(sides->slow).ready_ns,
                                   mean_split(sides->usual).ready_ns);
}

/* An instance may be preempted because it was sampled, so one sample in each shows nothing. */
static double usual_cpu_ns(const struct cohort_pair *sides)
{
    const struct split usual = mean_split(sides->usual);
    const double ns =
        usual.is_known || sides->knows_usual ? (double)usual.cpu_ns : cohort_mean_ns(sides->usual);
    return mean_split(sides->slow).is_known ? ns : MAX(ns, sides->period_ns);
}

static struct cohort other_threads_of(const struct cohort *cohort)
{
    struct cohort others = {.totals = cohort->totals};
    sample_sums_add(&others.samples, cohort->instances.items, cohort->instances.count,
                    THREADS_OF_OTHERS);
    return others;
}

/* Nothing names the thread that ends such a wait. It is the one that runs then, and not usually. */
static void follow_wait(const struct process *process, struct cohort_pair sides,
                        struct excess *excess)
{
    struct cohort slow = other_threads_of(sides.slow), usual = other_threads_of(sides.usual);
    struct map suspects = suspects_list(&slow.samples, &usual.samples, false);
    sides.slow = &slow;
    sides.usual = &usual;
    const struct suspect *const worker = choose(&sides, &suspects);
    if (worker && is_distinctive(&sides, worker) && gain_of(&sides, worker) >= excess->ns / 2) {
        char *const words = suspect_describe(worker, &slow.samples);
        const char *const name = process_thread(process, worker->heaviest.thread)->state.name;
        xappendf(&excess->words, ", while %s runs %s", name[0] ? name : "another thread", words);
        excess->cause = worker->function;
        free(words);
    }
    map_free(&suspects);
    cohort_free(&slow);
    cohort_free(&usual);
}

struct excess excess_explain(const struct process *process, const struct cohort *slow,
                             const struct cohort *usual)
{
    struct cohort_pair sides = {slow, usual, .period_ns = totals_mean_ns(&slow->samples.all)};
    sides.knows_usual = (double)usual->samples.instance_count * cohort_mean_ns(usual) >=
                        MIN_USUAL_SAMPLES * sides.period_ns;
    const double whole_ns = cohort_mean_ns(slow) - cohort_mean_ns(usual);
    const double ready_ns = MIN(more_ready_ns(&sides), whole_ns);
    if (whole_ns <= 0)
        return (struct excess){.state = SAMPLE_STATES};
    if (excess_is_cpu_wait(whole_ns, ready_ns, (double)mean_split(slow).cpu_ns,
                           usual_cpu_ns(&sides)))
        return (struct excess){.state = SAMPLE_READY, .ns = ready_ns};

    struct excess excess = {.state = excess_state(&slow->totals, &usual->totals)};
    struct map suspects = suspects_list(&slow->samples, &usual->samples, true);
    const struct suspect *const found = choose(&sides, &suspects);
    if (found && (double)found->slow_ns > (MIN_SAMPLES - 0.5) * sides.period_ns &&
        gain_of(&sides, found) >= min_explained_share * (whole_ns - ready_ns)) {
        const struct wait *const wait = stack_wait(found->heaviest.stack);
        const double preempted_ns =
            per_instance(slow, found->slow_ready_ns) - per_instance(usual, found->usual_ready_ns);
        excess = (struct excess){
            suspect_describe(found, &slow->samples),
            found->is_wait && wait->object && !wait_is_for_lock(wait) ? wait->object
                                                                      : found->function,
            found->is_wait ? SAMPLE_BLOCKED : SAMPLE_RUNNING,
            found->heaviest,
            MIN(gain_of(&sides, found) + MAX(preempted_ns, 0), whole_ns),
            (uint64_t)((double)(found->slow_ns + found->slow_ready_ns) / sides.period_ns + 0.5),
            is_significant(&sides, found),
            is_distinctive(&sides, found)};
        if (found->is_wait && !wait->object &&
            (wait_is_for_handoff(wait) || wait_is_for_lock(wait)))
            follow_wait(process, sides, &excess);
    }
    map_free(&suspects);
    return excess;
}

static bool waits_for_work(const struct profile *profile, struct stack_sum stack)
{
    const struct thread_time *const thread =
        wait_survey_thread(profile->waits, process_thread(profile->process, stack.thread));
    return thread && thread_wait_purpose(thread, stack.stack) == PURPOSE_WORK;
}

bool excess_is_proven(const struct profile *profile, const struct excess *excess)
{
    return excess->is_beyond_chance &&
           !(excess->state == SAMPLE_BLOCKED && waits_for_work(profile, excess->heaviest));
}

enum sample_state excess_state(const struct totals *slow, const struct totals *usual)
{
    const struct split a = totals_split(slow), b = totals_split(usual);
    if (!a.is_known || (!b.is_known && usual->count))
        return SAMPLE_STATES;
    const double scale = (double)slow->count / (double)MAX(usual->count, 1);
    const double cpu_ns = (double)a.cpu_ns - scale * (double)b.cpu_ns;
    const double ready_ns = (double)a.ready_ns - scale * (double)b.ready_ns;
    const double blocked_ns = (double)a.blocked_ns - scale * (double)b.blocked_ns;
    if (excess_is_cpu_wait(cpu_ns + ready_ns + blocked_ns, ready_ns, (double)a.cpu_ns,
                           usual->count ? scale * (double)b.cpu_ns : (double)a.cpu_ns))
        return SAMPLE_READY;
    return cpu_ns >= blocked_ns ? SAMPLE_RUNNING : SAMPLE_BLOCKED;
}

struct short_text excess_describe_state(enum sample_state state)
{
    return state < SAMPLE_STATES ? format_short(", %s", sample_state_name(state))
                                 : (struct short_text){0};
}

bool may_be_starvation(const struct profile *profile, double lost_ns)
{
    double ready_ns = 0;
    VEC_EACH (subject, &profile->subjects)
        ready_ns += (double)subject->self.measures.ready_ns;
    return ready_ns > lost_ns / 2;
}
