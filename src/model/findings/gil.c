/*
 * The rule `gil`: Python threads wait for the interpreter's lock. Threads that compete for it all
 * wait for each other, which is one cause. So only the pool that keeps others waiting the longest
 * is blamed.
 */
#include "model/data/pseudo.h"
#include "model/findings/rule.h"
#include "model/findings/site.h"

#define ADVICE                                                                                   \
    "Only one thread runs Python at a time. Move the holder's work to another process, or into " \
    "a library that releases the GIL."

/* A wait for a holder that collects garbage is left to the rule about that. */
static bool waits_for_gil(const struct sampled_stack *stack)
{
    const struct wait *const wait = stack_wait(stack->path);
    return wait->type == WAIT_ON_GIL && !(wait->detail && pseudo_is_collecting(wait->detail));
}

/* Null if the stack is no wait for the GIL, or its holder is not known. */
static const struct thread *holder_of(const struct profile *profile,
                                      const struct sampled_stack *stack)
{
    return waits_for_gil(stack) ? profile_thread(profile, stack_wait(stack->path)->id) : NULL;
}

/*
 * A thread of the pool that keeps others waiting the longest; or null. The main thread counts half,
 * so that between equals the finding does not change sides.
 */
static const struct thread *top_holder(const struct profile *profile)
{
    struct map sums = {0};
    const struct thread *top = NULL;
    uint64_t most_ns = 0;
    VEC_EACH (subject, &profile->subjects) {
        VEC_EACH (stack, &subject->stacks) {
            const struct thread *const holder = holder_of(profile, stack);
            const struct thread_pool *const pool = profile_pool(profile, holder);
            if (!pool)
                continue;
            const bool is_main = thread_is_main(profile->process, holder);
            uint64_t *const ns = MAP_GET(uint64_t, &sums, pool);
            *ns += is_main ? stack->samples.sum_ns / 2 : stack->samples.sum_ns;
            if (*ns > most_ns) {
                most_ns = *ns;
                top = holder;
            }
        }
    }
    map_free(&sums);
    return top;
}

/* One subject's waits for the GIL. */
struct gil_waits {
    struct totals samples;
    uint64_t held_ns, top_ns; /* while its holder was known; while it was of the top pool */
    uint64_t within_top_ns;   /* the part of `top_ns` in which the waiter was of that pool */
    uint64_t library_ns;      /* in which the waiter had no code of the user's */
    const char *function;     /* in which that pool mostly held it; or null */
};

static struct gil_waits sum_waits(const struct profile *profile, const struct rule_subject *subject,
                                  const struct thread_pool *top)
{
    struct gil_waits waits = {0};
    struct map by_function = {0};
    VEC_EACH (stack, &subject->stacks) {
        const struct thread_pool *const holder = profile_pool(profile, holder_of(profile, stack));
        const uint64_t ns = stack->samples.sum_ns;
        if (waits_for_gil(stack))
            totals_add(&waits.samples, &stack->samples);
        waits.held_ns += holder ? ns : 0;
        if (holder != top)
            continue;
        waits.top_ns += ns;
        waits.library_ns += stack_is_in_python_library(stack->path) ? ns : 0;
        waits.within_top_ns += stack->pool == top ? ns : 0;
        *MAP_GET(uint64_t, &by_function, stack_wait(stack->path)->detail) += ns;
    }
    MAP_EACH (const uint64_t, ns, &by_function)
        if (*ns > waits.top_ns / 2)
            waits.function = *(const char *const *)map_key(ns);
    map_free(&by_function);
    return waits;
}

/*
 * A wait for the GIL starts afresh every 5 ms, so many end before their stack is taken. Such sleeps
 * are shared among the causes of those that were seen.
 */
static uint64_t unseen_part_ns(const struct rule_subject *subject, uint64_t gil_ns)
{
    uint64_t seen_ns = 0, unseen_ns = 0;
    VEC_EACH (stack, &subject->stacks) {
        const bool is_unseen = strcmp(stack->path->key.name, STACK_SLEEP_UNSEEN) == 0;
        *(is_unseen ? &unseen_ns : &seen_ns) += totals_split(&stack->samples).blocked_ns;
    }
    return (uint64_t)((double)unseen_ns * (double)gil_ns / (double)MAX(seen_ns, gil_ns));
}

static void claim_waits(const struct profile *profile, const struct rule_subject *subject,
                        const struct gil_waits *waits, const struct thread *holder)
{
    const struct thread_pool *const pool = profile_pool(profile, holder);
    const uint64_t unseen_ns = unseen_part_ns(subject, waits->samples.sum_ns);
    struct totals samples = {.sum_ns = unseen_ns,
                             .measures = {.measured_ns = unseen_ns, .blocked_ns = unseen_ns}};
    totals_add(&samples, &waits->samples);
    const uint64_t ns = subject_estimate_ns(subject, &samples);
    const char *const cause = waits->function ? waits->function : holder->state.name;
    struct claim *const claim = claim_add(
        profile, subject, (struct finding){FINDING_GIL, .advice = ADVICE, .ns = ns, .cause = cause},
        "%s waits %s of its time for the GIL, ", subject->name, subject_percent(subject, ns).text);
    claim->culprit = profile_outside(profile, holder);

    char **const message = &claim->finding.message;
    const double share = (double)waits->top_ns / (double)waits->held_ns;
    if (share < 0.7)
        xappendf(message, "%.0f%% of that while %s holds it", 100 * share, pool->name);
    else if (waits->within_top_ns > waits->top_ns / 2)
        xappendf(message, "which %zu threads take turns to hold", pool->threads.count);
    else
        xappendf(message, "which %s holds", pool->name);
    if (waits->function)
        xappendf(message, " in %s", waits->function);
}

void find_gil(const struct profile *profile)
{
    const struct thread *const holder = top_holder(profile);
    if (!holder)
        return;
    VEC_EACH (subject, &profile->subjects) {
        const struct gil_waits waits = sum_waits(profile, subject, profile_pool(profile, holder));
        /* Python's libraries start threads of their own, which run no code of the user's. */
        const bool is_library_thread = subject->thread && waits.library_ns >= waits.top_ns &&
                                       !thread_is_main(profile->process, subject->thread);
        if (waits.top_ns > waits.held_ns / 5 && !is_library_thread &&
            samples_are_significant(profile, subject, &waits.samples))
            claim_waits(profile, subject, &waits, holder);
    }
}
