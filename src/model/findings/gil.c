/*
 * The rule `gil`: Python threads wait for the interpreter's lock. Threads that compete for it all
 * wait for each other, which is one cause. So only the pool that keeps others waiting the longest
 * is blamed.
 */
#include "model/data/pseudo.h"
#include "model/findings/rule.h"

#define ADVICE                                                                                   \
    "Only one thread runs Python at a time. Move the holder's work to another process, or into " \
    "a library that releases the GIL."

/* A wait for a holder that collects garbage is left to the rule about that. */
static bool waits_for_gil(const struct sampled_stack *stack)
{
    const struct wait *const wait = stack_wait(stack->path);
    return wait->type == WAIT_ON_GIL && !(wait->detail && pseudo_is_collecting(wait->detail));
}

struct gil_holder {
    const struct thread_pool *pool;
    const struct thread *thread;
};

/* Fills a map of struct gil_holder, by tid. */
static void list_holders(const struct profile *profile, struct map *holders)
{
    MAP_EACH (const struct thread_pool, pool, &profile->pools)
        VEC_EACH (thread, &pool->threads)
            *MAP_GET(struct gil_holder, holders, (*thread)->state.tid) =
                (struct gil_holder){pool, *thread};
}

/* Null if the stack is no wait for the GIL, or its holder is not known. */
static const struct gil_holder *holder_of(const struct map *holders,
                                          const struct sampled_stack *stack)
{
    return waits_for_gil(stack) ? MAP_FIND(struct gil_holder, holders, stack_wait(stack->path)->id)
                                : NULL;
}

/* Between equals the main thread is the victim, so that the finding does not change sides. */
static struct gil_holder chief_holder(const struct profile *profile, const struct map *holders)
{
    struct map sums = {0};
    struct gil_holder chief = {0};
    uint64_t most_ns = 0;
    VEC_EACH (subject, &profile->subjects) {
        VEC_EACH (stack, &subject->stacks) {
            const struct gil_holder *const holder = holder_of(holders, stack);
            if (!holder)
                continue;
            const bool is_main = holder->thread->state.tid == profile->process->identity.pid;
            uint64_t *const ns = MAP_GET(uint64_t, &sums, holder->pool);
            *ns += is_main ? stack->samples.sum_ns / 2 : stack->samples.sum_ns;
            if (*ns > most_ns) {
                most_ns = *ns;
                chief = *holder;
            }
        }
    }
    map_free(&sums);
    return chief;
}

/* One subject's waits for the GIL. */
struct gil_waits {
    struct totals samples;
    uint64_t held_ns, chief_ns; /* while its holder was known; while that was the chief */
    uint64_t within_chief_ns;   /* the part of `chief_ns` in which the waiter was of that pool */
    const char *function;       /* in which the chief mostly held it; or null */
};

static struct gil_waits sum_waits(const struct rule_subject *subject, const struct map *holders,
                                  const struct thread_pool *chief)
{
    struct gil_waits waits = {0};
    struct map by_function = {0};
    VEC_EACH (stack, &subject->stacks) {
        const struct gil_holder *const holder = holder_of(holders, stack);
        const uint64_t ns = stack->samples.sum_ns;
        if (waits_for_gil(stack))
            totals_add(&waits.samples, &stack->samples);
        waits.held_ns += holder ? ns : 0;
        if (!holder || holder->pool != chief)
            continue;
        waits.chief_ns += ns;
        waits.within_chief_ns += stack->pool == chief ? ns : 0;
        *MAP_GET(uint64_t, &by_function, stack_wait(stack->path)->detail) += ns;
    }
    MAP_EACH (const uint64_t, ns, &by_function)
        if (*ns > waits.chief_ns / 2)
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
                        const struct gil_waits *waits, struct gil_holder chief)
{
    const uint64_t unseen_ns = unseen_part_ns(subject, waits->samples.sum_ns);
    struct totals samples = {.sum_ns = unseen_ns,
                             .measures = {.measured_ns = unseen_ns, .blocked_ns = unseen_ns}};
    totals_add(&samples, &waits->samples);
    const uint64_t ns = subject_estimate_ns(subject, &samples);
    const char *const cause = waits->function ? waits->function : chief.thread->state.name;
    struct claim *const claim = claim_add(
        profile, subject, (struct finding){FINDING_GIL, .advice = ADVICE, .ns = ns, .cause = cause},
        "%s waits %s of its time for the GIL, ", subject->name, subject_percent(subject, ns).text);
    claim->culprit = profile_outside(profile, chief.thread);

    char **const message = &claim->finding.message;
    const double share = (double)waits->chief_ns / (double)waits->held_ns;
    if (share < 0.7)
        xappendf(message, "%.0f%% of that while %s holds it", 100 * share, chief.pool->name);
    else if (waits->within_chief_ns > waits->chief_ns / 2)
        xappendf(message, "which %zu threads take turns to hold", chief.pool->threads.count);
    else
        xappendf(message, "which %s holds", chief.pool->name);
    if (waits->function)
        xappendf(message, " in %s", waits->function);
}

void find_gil(const struct profile *profile)
{
    struct map holders = {0};
    list_holders(profile, &holders);
    const struct gil_holder chief = chief_holder(profile, &holders);
    for (size_t i = 0; chief.pool && i < profile->subjects.count; i++) {
        const struct rule_subject *const subject = &profile->subjects.items[i];
        const struct gil_waits waits = sum_waits(subject, &holders, chief.pool);
        if (waits.chief_ns > waits.held_ns / 5 &&
            samples_are_significant(profile, subject, &waits.samples))
            claim_waits(profile, subject, &waits, chief);
    }
    map_free(&holders);
}
