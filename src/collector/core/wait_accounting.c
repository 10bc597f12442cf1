#include "collector/core/wait_accounting.h"

#include <errno.h>

enum {
    TINY_NS = 200,
    SHORTEST_WAIT_NS = 3000,
    /* The rate limit on readings, each of which takes up to a microsecond. */
    READING_SPACING_NS = 300000,
    READING_BURST = 256,
    /* Past that limit, about one notable interval in this much time is sampled. */
    SAMPLE_SPACING_NS = 600000,
    QUIET_SAMPLE_SPACING_NS = 3000000,
    FAULTING_MS = 4, /* how long short intervals all count as notable after a page fault in one */
    MAX_DOUBTFUL_MS = 4, /* see reclassify_doubtful_sleep */
    QUIET_UNREAD_NS = 4 * SEG_LONG_WAIT_NS,
    /* Each step of a moving average replaces one part in this many. */
    AVERAGE_STEPS = 16,
};

static const enum measure measure_of[USAGE_KINDS] = {[USAGE_READY] = MEASURE_ready_ns,
                                                     [USAGE_BLOCKED] = MEASURE_blocked_ns,
                                                     [USAGE_PAGE_FAULTS] = MEASURE_page_faults};

static bool is_quiet(const struct wait_accounting *waits)
{
    return !waits->recent.amounts[USAGE_BLOCKED] && !waits->recent.amounts[USAGE_PAGE_FAULTS];
}

static void set_lengths(struct wait_accounting *waits, uint64_t now)
{
    const struct usage_reader *const reader = &waits->reader;
    waits->tiny = settings.reads_cpu ? usage_ns_to_ticks(reader, TINY_NS) : UINT64_MAX;
    waits->shortest_wait = usage_ns_to_ticks(reader, SHORTEST_WAIT_NS);
    waits->longest_short = usage_ns_to_ticks(reader, SEG_LONG_WAIT_NS);
    waits->max_unread =
        is_quiet(waits) ? usage_ns_to_ticks(reader, QUIET_UNREAD_NS) : waits->longest_short;
    waits->notable = now < waits->faulting_until ? waits->tiny : waits->shortest_wait;
}

void waits_start(struct wait_accounting *waits, struct seg_slot *shared)
{
    const uint64_t now = ticks_now();
    *waits =
        (struct wait_accounting){.shared = shared, .random = now, .weight = 1, .weight_if_long = 1};
    usage_start(&waits->reader, now);
    set_lengths(waits, now);
    waits->mean_notable = waits->longest_short;
    seg_store(shared->boundary_ticks, waits->reader.cpu_ticks);
    usage_publish(&waits->reader, &shared->usage);
}

/* Draws the weight of the next notable interval, which is zero if it is not to be sampled. */
static uint32_t sample_next_interval(struct wait_accounting *waits, uint64_t now)
{
    const uint64_t per_ms = waits->reader.ticks_per_ms;
    if (budget_allows(waits->readings_due, now, per_ms * READING_SPACING_NS / CLOCK_NS_PER_MS,
                      READING_BURST - 2))
        return 1;

    /* The chance is `mean_notable` in `spacing`. This way, only a hit costs a division. */
    const uint64_t spacing =
        per_ms * (is_quiet(waits) ? QUIET_SAMPLE_SPACING_NS : SAMPLE_SPACING_NS) / CLOCK_NS_PER_MS;
    const uint64_t mean = waits->mean_notable + 1;
    waits->random = waits->random * UINT64_C(6364136223846793005) + 1;
    if ((waits->random >> 32) * spacing >> 32 >= mean)
        return 0;
    /* Rounding at random keeps the mean of the weight exact. */
    return (uint32_t)((spacing + (waits->random >> 8 & UINT32_MAX >> 8) % mean) / mean);
}

/* For a reading that covers short intervals only. */
static void update_averages(struct wait_accounting *waits, const struct usage_delta *delta,
                            uint64_t ticks, uint64_t now)
{
    for (int i = 0; i < USAGE_KINDS; i++)
        waits->recent.amounts[i] += delta->amounts[i] * AVERAGE_STEPS -
                                    (waits->recent.amounts[i] + AVERAGE_STEPS - 1) / AVERAGE_STEPS;
    waits->recent_ticks += ticks * AVERAGE_STEPS - waits->recent_ticks / AVERAGE_STEPS;
    if (delta->amounts[USAGE_PAGE_FAULTS] && waits->unread > waits->unread_notable)
        waits->faulting_until = now + FAULTING_MS * waits->reader.ticks_per_ms;
}

/* Subtracts from a long interval's amount what the unread intervals before it probably had. */
static uint64_t minus_unread_share(const struct wait_accounting *waits, int kind, uint64_t amount)
{
    const uint64_t unread = kind == USAGE_PAGE_FAULTS ? waits->unread : waits->unread_notable;
    const uint64_t period_ticks = waits->recent_ticks + 1;
    const wide_uint unread_share =
        ((wide_uint)waits->recent.amounts[kind] * unread + period_ticks / 2) / period_ticks;
    return unread_share < amount ? amount - (uint64_t)unread_share : 0;
}

/* How much of what a reading shows counts for the interval that has just ended. */
static uint64_t share_of_interval(const struct wait_accounting *waits, int kind, uint64_t amount,
                                  uint64_t length)
{
    const bool is_long = length > waits->longest_short, is_wait = kind != USAGE_PAGE_FAULTS;
    const bool belongs_to_interval = is_long && (!is_wait || amount > waits->longest_short);
    if (belongs_to_interval)
        amount = minus_unread_share(waits, kind, amount);
    if (is_wait && amount > length)
        amount = length;
    if (belongs_to_interval)
        return amount;
    if (length < waits->notable)
        return 0;
    return amount * (is_long ? waits->weight_if_long : waits->weight);
}

/*
 * A reading shows that the thread slept, but not when. The sleep may have been in the unread short
 * intervals, while the long interval only lost its CPU, as to a hypervisor. So if short intervals
 * have slept lately, or could hold all the sleeps, and the task has never been seen to sleep, a
 * wait of modest size counts as ready time.
 */
static void reclassify_doubtful_sleep(const struct wait_accounting *waits,
                                      const struct task_stack *stack, struct usage_delta *delta)
{
    const struct seg_node *const task = stack->top->context->shared;
    uint64_t *const blocked = &delta->amounts[USAGE_BLOCKED];
    const bool may_have_slept_earlier = waits->recent.amounts[USAGE_BLOCKED] ||
                                        (delta->sleeps > 1 && *blocked <= waits->unread_notable);
    if (task && waits->unread_notable && may_have_slept_earlier &&
        *blocked > waits->longest_short &&
        *blocked < MAX_DOUBTFUL_MS * waits->reader.ticks_per_ms &&
        !seg_load_relaxed(task->measures.all[MEASURE_blocked_ns])) {
        delta->amounts[USAGE_READY] += minus_unread_share(waits, USAGE_BLOCKED, *blocked);
        *blocked = 0;
    }
}

static void read_and_charge(struct wait_accounting *waits, struct task_stack *stack, uint64_t now,
                            uint64_t length)
{
    const int saved_errno = errno;
    const bool is_long = length > waits->longest_short;
    struct usage_delta delta;
    const bool is_read = usage_read(&waits->reader, now, length > 2 * waits->longest_short, &delta);
    errno = saved_errno;

    /* Release: a reader that sees what follows also sees that the interval is over. */
    seg_store(waits->shared->boundary_ticks, now);
    usage_publish(&waits->reader, &waits->shared->usage);
    if (!is_read) {
        stack_charge(stack, SEG_UNMEASURED, is_long ? length : length * waits->weight);
        return;
    }
    if (is_long)
        reclassify_doubtful_sleep(waits, stack, &delta);
    for (int kind = 0; kind < USAGE_KINDS; kind++)
        if (delta.amounts[kind])
            stack_charge(stack, measure_of[kind],
                         share_of_interval(waits, kind, delta.amounts[kind], length));
    if (!is_long)
        update_averages(waits, &delta, waits->unread + length, now);
}

static NEVER_INLINE uint64_t take_reading(struct wait_accounting *waits, struct task_stack *stack,
                                          uint64_t now, uint64_t length)
{
    read_and_charge(waits, stack, now, length);
    budget_spend(&waits->readings_due, now, usage_ns_to_ticks(&waits->reader, READING_SPACING_NS),
                 READING_BURST);
    waits->unread = waits->unread_notable = 0;
    set_lengths(waits, now);

    /* The reading's own time is left out of the next interval, unless the thread lost its CPU. */
    const uint64_t after = ticks_now();
    if (after - now <= waits->longest_short)
        seg_store(waits->shared->boundary_ticks, after);
    return after;
}

uint64_t waits_account(struct wait_accounting *waits, struct task_stack *stack, uint64_t now)
{
    /*
     * When the fast path hands an end to the general path, this is called again with the same
     * `now`. A reading may have moved the boundary past it, and then nothing is left to charge.
     */
    const uint64_t length = now - seg_load_relaxed(waits->shared->boundary_ticks);
    if ((int64_t)length < 0)
        return now;
    const bool is_notable = length >= waits->notable;
    const bool is_due = length > waits->longest_short ||
                        waits->unread + length > waits->max_unread || (is_notable && waits->weight);

    uint32_t weight = waits->weight;
    if (is_notable) {
        const uint64_t capped = length < waits->longest_short ? length : waits->longest_short;
        waits->mean_notable += capped / AVERAGE_STEPS - waits->mean_notable / AVERAGE_STEPS;
        weight = sample_next_interval(waits, now);
    }
    if (is_due || (is_notable && weight)) {
        now = take_reading(waits, stack, now, length);
    } else {
        waits->unread += length;
        waits->unread_notable += length;
        seg_store(waits->shared->boundary_ticks, now);
    }
    /*
     * If this reading did not depend on the random draw, a long interval that follows is not a
     * random sample either, so it counts once.
     */
    if (is_notable)
        waits->weight_if_long = is_due ? 1 : weight;
    waits->weight = weight;
    return now;
}

void waits_add_unmeasured(const struct wait_accounting *waits, struct task_stack *stack,
                          struct stack_entry *entry, uint64_t given, uint64_t now)
{
    const uint64_t distance = given < now ? now - given : given - now;
    if (settings.reads_cpu && distance >= waits->shortest_wait)
        stack_add_measure(stack, entry, SEG_UNMEASURED, distance);
}
