/*
 * The rule `memory`: anonymous resident memory grows steadily, and has not stopped. Mapped files
 * are left out, since the kernel can take their pages back. No task is blamed, because the one that
 * first touches a page is often not the one that keeps it.
 *
 * Growth shows only over time, so the rule looks back from the end of the window, past its start.
 */
#include "model/findings/rule.h"

#define ADVICE                                                                                 \
    "Look for a leak, or a cache or queue with no limit. A heap profiler shows who keeps the " \
    "memory."

#define SECOND_NS (1000 * NS_PER_MS)

enum {
    MIN_SECONDS = 5,
    MAX_SECONDS = 24 * 3600,
    PARTS = 4,
    MIN_GROWTH_BYTES = 4 << 20,
    PARTS_OF_SIZE = 50
};

struct memory_range {
    const struct snapshot *lowest, *highest;
};

/* Over the moments of a period, or if it has none the one before. Null before the first. */
static struct memory_range range_of(const struct process *process, int64_t from_ns, int64_t to_ns)
{
    struct memory_range range = {process_at(process, to_ns), process_at(process, to_ns)};
    const size_t end = process_intervals_until(process, to_ns);
    for (size_t i = process_intervals_until(process, from_ns); i < end; i++) {
        const struct snapshot *const each = &process->history.items[i].snapshot;
        if (each->anonymous_bytes < range.lowest->anonymous_bytes)
            range.lowest = each;
        if (each->anonymous_bytes > range.highest->anonymous_bytes)
            range.highest = each;
    }
    return range;
}

/* In bytes a second. Zero if either is unknown. */
static double rate_between(const struct snapshot *a, const struct snapshot *b)
{
    if (!a || !b || !a->rss_bytes || a->time_ns == b->time_ns)
        return 0;
    return ((double)b->anonymous_bytes - (double)a->anonymous_bytes) * 1e9 /
           (double)(b->time_ns - a->time_ns);
}

/*
 * The rate over the time up to `last`, or zero unless it is steady. Each part of that time counts
 * with its lowest value, which buffers that come and go do not change.
 */
static double steady_rate(const struct process *process, const struct snapshot *last,
                          int64_t length_ns)
{
    const int64_t end_ns = last->time_ns, start_ns = end_ns - length_ns;
    const struct snapshot *lows[PARTS];
    for (int i = 0; i < PARTS; i++)
        lows[i] = range_of(process, start_ns + length_ns / PARTS * i,
                           end_ns - length_ns / PARTS * (PARTS - 1 - i))
                      .lowest;
    const double rate = rate_between(lows[0], lows[PARTS - 1]);
    if (rate <= 0)
        return 0;
    for (int i = 1; i < PARTS; i++)
        if (rate_between(lows[i - 1], lows[i]) < 0.7 * rate)
            return 0;

    /* A heap that is collected now and then also grows steadily, but only to where it has been. */
    const uint64_t earlier_bytes =
        range_of(process, start_ns - 8 * length_ns, lows[0]->time_ns).highest->anonymous_bytes;
    const uint64_t gain_bytes = amount_subtract(last->anonymous_bytes, earlier_bytes);
    if (gain_bytes < MAX(MIN_GROWTH_BYTES, last->anonymous_bytes / PARTS_OF_SIZE))
        return 0;

    const int64_t recent_ns = MAX(length_ns / 16, SECOND_NS);
    const struct snapshot *const recent = range_of(process, end_ns - recent_ns, end_ns).lowest;
    const struct snapshot *const before =
        range_of(process, recent->time_ns - 2 * recent_ns, recent->time_ns - recent_ns / 2).lowest;
    return rate_between(before, recent) >= rate / 4 ? rate : 0;
}

static struct short_text describe_rate(double per_second)
{
    return per_second >= 1e5
               ? format_short("%s a second", format_bytes((uint64_t)per_second).text)
               : format_short("%s a minute", format_bytes((uint64_t)(60 * per_second)).text);
}

void find_memory(const struct profile *profile)
{
    const struct process *const process = profile->process;
    const bool is_alive = profile->snapshot->state == PROCESS_ALIVE;
    const struct snapshot *const last = process_last_alive(process, profile->snapshot);
    if (!last)
        return;

    /* Slow growth needs a longer time to stand out. */
    const int64_t known_ns =
        MIN(last->time_ns - process->history.items[0].snapshot.time_ns, MAX_SECONDS * SECOND_NS);
    double rate = 0;
    for (int64_t ns = MIN_SECONDS * SECOND_NS; rate <= 0 && ns / PARTS * (PARTS - 1) < known_ns;
         ns *= 2)
        rate = steady_rate(process, last, ns);
    if (rate > 0)
        claim_add(
            profile, NULL,
            (struct finding){FINDING_MEMORY, .advice = ADVICE, .evidence.type = EVIDENCE_PROCESSES},
            is_alive ? "memory grows by %s, and is now %s" : "memory grew by %s, and ended at %s",
            describe_rate(rate).text, format_bytes(last->rss_bytes).text);
}
