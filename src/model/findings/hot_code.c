/*
 * The rule `hot_code`: one function stands out in the running time of a pool of threads. The pool
 * is judged with all of its tasks, since ten tasks with one function each are an even profile.
 */
#include "model/data/pseudo.h"
#include "model/findings/aliasing.h"
#include "model/findings/hot_branch.h"
#include "model/findings/rule.h"

#define ADVICE "Make that code do less, call it less often, or keep its results."
#define IO_ADVICE "Make fewer system calls: buffer the small reads and writes."

#define MIN_IO_SHARE 0.7

static bool is_io(struct site site)
{
    static const char *const calls[] = {"read", "write",  "send",  "recv",
                                        "poll", "select", "accept"};
    for (size_t i = 0;
         site.callee && location_is_libc(site.callee->key.domain) && i < LENGTH(calls); i++)
        if (strstr(site.callee->key.name, calls[i]) && !strstr(site.callee->key.name, "thread"))
            return true;
    return false;
}

/* A healthy server spends much of its CPU time in the kernel, reading and writing. */
static double min_share_for(const struct hot_spot *spot)
{
    uint64_t io_ns = 0;
    VEC_EACH (each, &spot->sites)
        io_ns += is_io(each->site) ? each->ns : 0;
    return io_ns > spot->samples.sum_ns / 2 ? MIN_IO_SHARE : 0.2;
}

/* A hot function stands well above the third largest, so two may be hot, but three equals not. */
static bool is_hot(const hot_spots *spots, const struct hot_spot *spot, uint64_t all_ns)
{
    const double count = (double)spot->samples.count;
    const double third = spots->count > 2 ? (double)spots->items[2].samples.count : 0;
    return spot->function && count >= 1.5 * third && is_beyond_chance(count, count + third, 0.5) &&
           (double)spot->samples.sum_ns >= min_share_for(spot) * (double)all_ns;
}

static uint64_t running_in_pool(const struct sampled_stack *stack, const void *pool)
{
    return stack->pool == pool ? stack_working_ns(stack, NULL) : 0;
}

static uint64_t computing_in_pool(const struct sampled_stack *stack, const void *pool)
{
    const uint64_t ns = running_in_pool(stack, pool);
    return ns && !is_io(stack_site(stack->path)) ? ns : 0;
}

/* A task's only function is simply its job, and no fault while that takes little of a CPU. */
static bool is_light_job(const struct profile *profile, const struct rule_subject *subject,
                         uint64_t ns)
{
    const struct split split = totals_split(&subject->self);
    return ns > split.cpu_ns / 7 * 6 &&
           ns + split.ready_ns < (uint64_t)profile->table.window_ns / 8;
}

static bool claim_spot(const struct profile *profile, const struct rule_subject *subject,
                       const struct hot_spot *spot)
{
    const uint64_t ns = subject_estimate_ns(subject, &spot->samples);
    if (!samples_are_significant(profile, subject, &spot->samples) ||
        is_light_job(profile, subject, ns) || may_be_aliased(profile, subject, spot))
        return false;
    char *const where = hot_spot_describe(spot, true);
    claim_add(
        profile, subject,
        (struct finding){FINDING_HOT_CODE, .advice = ADVICE, .ns = ns, .cause = spot->function},
        "%s runs %s of its time in %s", subject->name, subject_percent(subject, ns).text, where);
    free(where);
    return true;
}

static void claim_function(const struct profile *profile, const struct thread_pool *pool,
                           const char *function)
{
    VEC_EACH (subject, &profile->subjects) {
        hot_spots spots = hot_spots_find(subject, 1, running_in_pool, pool);
        VEC_EACH (spot, &spots)
            if (spot->function == function)
                claim_spot(profile, subject, spot);
        hot_spots_free(&spots);
    }
}

static bool claim_branch(const struct profile *profile, const struct thread_pool *pool,
                         uint64_t all_ns)
{
    bool is_found = false;
    VEC_EACH (subject, &profile->subjects) {
        if (subject->sampled.sum_ns <= all_ns / 2)
            continue;
        hot_spots spots = hot_branch_find(subject, computing_in_pool, pool, all_ns / 2);
        VEC_EACH (spot, &spots)
            is_found |= claim_spot(profile, subject, spot);
        hot_spots_free(&spots);
    }
    return is_found;
}

/* No function is blamed for garbage collection, but that time counts in the pool's total. */
static uint64_t collecting_ns(const struct profile *profile, const struct thread_pool *pool)
{
    uint64_t ns = 0;
    VEC_EACH (subject, &profile->subjects)
        VEC_EACH (stack, &subject->stacks)
            ns += stack->pool == pool ? stack_collecting_ns(stack, NULL) : 0;
    return ns;
}

static uint64_t io_in_pool(const struct sampled_stack *stack, const void *pool)
{
    return running_in_pool(stack, pool) - computing_in_pool(stack, pool);
}

static uint64_t kernel_in_pool(const struct sampled_stack *stack, const void *pool)
{
    const uint64_t ns = running_in_pool(stack, pool);
    return ns && strcmp(stack->path->key.name, STACK_IN_KERNEL) == 0 ? ns : 0;
}

/*
 * Where the kernel may not be sampled, its time has no stacks. But a flood of small reads or writes
 * also leaves samples in libc, which show who makes them.
 */
static void claim_system_calls(const struct profile *profile, const struct rule_subject *subject,
                               const struct thread_pool *pool, uint64_t all_ns)
{
    hot_spots kernel = hot_spots_find(subject, 1, kernel_in_pool, pool);
    hot_spots callers = hot_spots_find(subject, 1, io_in_pool, pool);
    const struct hot_spot *const caller = callers.items;
    uint64_t count = 0;
    VEC_EACH (each, &callers)
        count += each->samples.count;
    const bool has_main_caller =
        callers.count && caller->function &&
        is_beyond_chance((double)caller->samples.count, (double)count, 0.5);
    const uint64_t kernel_ns = kernel.count ? kernel.items->samples.sum_ns : 0;
    if (has_main_caller && kernel.count && kernel_ns > caller->samples.sum_ns &&
        (double)(kernel_ns + caller->samples.sum_ns) >= MIN_IO_SHARE * (double)all_ns &&
        samples_are_significant(profile, subject, &kernel.items->samples)) {
        const uint64_t ns = subject_estimate_ns(subject, &kernel.items->samples);
        char *const where = hot_spot_describe(caller, true);
        claim_add(profile, subject,
                  (struct finding){FINDING_HOT_CODE, .advice = IO_ADVICE, .ns = ns,
                                   .cause = caller->function},
                  "%s runs %s of its time in the kernel, and reads or writes most often in %s",
                  subject->name, subject_percent(subject, ns).text, where);
        free(where);
    }
    hot_spots_free(&kernel);
    hot_spots_free(&callers);
}

static void judge_pool(const struct profile *profile, const struct thread_pool *pool)
{
    enum { MAX_HOT = 2 };
    hot_spots spots =
        hot_spots_find(profile->subjects.items, profile->subjects.count, running_in_pool, pool);
    uint64_t all_ns = collecting_ns(profile, pool);
    VEC_EACH (spot, &spots)
        all_ns += spot->samples.sum_ns;
    const struct hot_spot *hot[MAX_HOT] = {0};
    for (size_t i = 0; i < MIN(spots.count, MAX_HOT); i++)
        hot[i] = is_hot(&spots, &spots.items[i], all_ns) ? &spots.items[i] : NULL;
    /* A function and one that it calls are one cause. */
    if (hot[0] && hot[1] &&
        (hot_spot_is_under(hot[0], hot[1]->function) ||
         hot_spot_is_under(hot[1], hot[0]->function)))
        hot[1] = NULL;

    const bool dominates = hot[0] && hot[0]->samples.sum_ns > all_ns / 3;
    if (dominates || !claim_branch(profile, pool, all_ns))
        for (size_t i = 0; i < MAX_HOT; i++)
            if (hot[i])
                claim_function(profile, pool, hot[i]->function);
    VEC_EACH (subject, &profile->subjects)
        if (subject->sampled.sum_ns > all_ns / 2)
            claim_system_calls(profile, subject, pool, all_ns);
    hot_spots_free(&spots);
}

/* Without stacks, tasks take the place of functions. One stands out only beside others that work.
 */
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
    const bool has_others = top && (double)totals_split(&tasks.items[1]->self).cpu_ns > all_ns / 30;
    if (has_others && (double)ns >= 0.6 * all_ns && ns >= top->total_ns / 2 &&
        is_worth_telling(profile, ns))
        claim_add(
            profile, top,
            (struct finding){FINDING_HOT_CODE, .advice = ADVICE, .ns = ns, .cause = top->name},
            "%s runs for %s of its time, and uses %.0f%% of the tasks' CPU time", top->name,
            subject_percent(top, ns).text, 100 * (double)ns / all_ns)
            ->stacks_would = "name the function";
    vec_free(&tasks);
}

void find_hot_code(const struct profile *profile)
{
    enum { MAX_POOLS = 32 }; /* each costs a pass over all stacks */
    VEC(const struct thread_pool *) pools = {0};
    MAP_EACH (const struct thread_pool, pool, &profile->pools)
        if (pool->cpu_ns)
            vec_push(&pools, pool);
    vec_sort_by(pool, &pools, DESCENDING((*pool)->cpu_ns));
    for (size_t i = 0; i < MIN(pools.count, MAX_POOLS); i++)
        judge_pool(profile, pools.items[i]);
    vec_free(&pools);
    if (!profile->has_stacks)
        judge_tasks(profile);
}
