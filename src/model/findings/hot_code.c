/*
 * The rule `hot_code`: one function stands out in the running time of a pool of threads. The pool
 * is judged with all of its tasks, since ten tasks with one function each are an even profile.
 */
#include "model/findings/hot_spots.h"
#include "model/findings/rule.h"

#define ADVICE "Make that code do less, call it less often, or keep its results."

/* Even thirds give no finding, and each of two large halves gives one. */
static bool stands_out(double part, double third_largest, double whole)
{
    return part >= 0.2 * whole && part >= 1.5 * third_largest;
}

static bool is_hot(const hot_spots *spots, const struct hot_spot *spot)
{
    double all = 0;
    VEC_EACH (each, spots)
        all += (double)each->samples.count;
    const double count = (double)spot->samples.count;
    const double third = spots->count > 2 ? (double)spots->items[2].samples.count : 0;
    return stands_out(count, third, all) && is_beyond_chance(count, count + third, 0.5);
}

struct hot_function {
    const struct thread_pool *pool;
    const char *name;
};

static uint64_t running_in_pool(const struct sampled_stack *stack, const void *context)
{
    const struct hot_function *const wanted = context;
    return stack->pool == wanted->pool ? stack_working_ns(stack, NULL) : 0;
}

static void claim_function(const struct profile *profile, struct hot_function hot)
{
    VEC_EACH (subject, &profile->subjects) {
        hot_spots spots = hot_spots_find(subject, 1, running_in_pool, &hot);
        VEC_EACH (spot, &spots) {
            if (spot->function != hot.name ||
                !samples_are_significant(profile, subject, &spot->samples))
                continue;
            const uint64_t ns = subject_estimate_ns(subject, &spot->samples);
            char *const where = hot_spot_describe(spot, !subject->row);
            claim_add(profile, subject,
                      (struct finding){FINDING_HOT_CODE, .advice = ADVICE, .ns = ns,
                                       .cause = spot->function},
                      "%s runs %s of its time in %s", subject->name,
                      subject_percent(subject, ns).text, where);
            free(where);
        }
        hot_spots_free(&spots);
    }
}

static void judge_pool(const struct profile *profile, const struct thread_pool *pool)
{
    hot_spots spots = hot_spots_find(profile->subjects.items, profile->subjects.count,
                                     running_in_pool, &(struct hot_function){.pool = pool});
    for (size_t i = 0; i < MIN(spots.count, 2); i++)
        if (spots.items[i].function && is_hot(&spots, &spots.items[i]))
            claim_function(profile, (struct hot_function){pool, spots.items[i].function});
    hot_spots_free(&spots);
}

/* Without stacks, tasks take the place of functions. With fewer than three, none can stand out. */
static void judge_tasks(const struct profile *profile)
{
    VEC(const struct rule_subject *) tasks = {0};
    double all_ns = 0;
    VEC_EACH (subject, &profile->subjects) {
        if (subject->row && path_is_ordinary_task(subject->row->path)) {
            vec_push(&tasks, subject);
            all_ns += (double)totals_split(&subject->self).cpu_ns;
        }
    }
    vec_sort_by(task, &tasks, DESCENDING(totals_split(&(*task)->self).cpu_ns));
    const struct rule_subject *const top = tasks.count > 2 ? tasks.items[0] : NULL;
    const uint64_t ns = top ? totals_split(&top->self).cpu_ns : 0;
    if (top && (double)ns >= 0.6 * all_ns && ns >= top->total_ns / 2 &&
        is_worth_telling(profile, ns))
        claim_add(
            profile, top,
            (struct finding){FINDING_HOT_CODE, .advice = ADVICE, .ns = ns, .cause = top->name},
            "%s runs for %s of its time, and uses %.0f%% of the tasks' CPU time; --stacks "
            "would name the function",
            top->name, subject_percent(top, ns).text, 100 * (double)ns / all_ns);
    vec_free(&tasks);
}

void find_hot_code(const struct profile *profile)
{
    MAP_EACH (const struct thread_pool, pool, &profile->pools)
        judge_pool(profile, pool);
    if (!profile->has_stacks)
        judge_tasks(profile);
}
