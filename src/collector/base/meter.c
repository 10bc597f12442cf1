#include "collector/base/meter.h"

#include <stdio.h>
#include <sys/resource.h>

#include "collector/base/clock.h"
#include "collector/base/live.h"

__extension__ typedef unsigned __int128 wide;

/*
 * Reading schedstat takes several microseconds, so it has a budget. Most of what that can save up
 * is kept for waits that cannot be told apart without it.
 */
enum { SCHEDSTAT_SPACING_MS = 4, SCHEDSTAT_BURST = 128, SCHEDSTAT_PLAIN_BURST = 32 };

/* A wait this long always pays for a reading of schedstat. */
enum { SCHEDSTAT_WAIT_NS = 2 * CLOCK_NS_PER_MS };

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t scaled(uint64_t value, uint64_t times, uint64_t over)
{
    return (uint64_t)((wide)value * times / over);
}

uint64_t meter_ticks(const struct meter *meter, uint64_t ns)
{
    return scaled(ns, meter->ticks_per_ms, CLOCK_NS_PER_MS);
}

uint64_t meter_ready_ns(int tid)
{
    char path[48] = "/proc/thread-self/schedstat";
    if (tid)
        snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", tid);
    struct schedstat stat;
    return settings.reads_cpu && schedstat_read(path, &stat) ? stat.ready_ns : SEG_UNKNOWN;
}

/* The rate gets more exact as the process ages, so it is measured again at twice the age. */
static void calibrate(struct meter *meter, uint64_t now)
{
    meter->ticks_per_ms = clock_ticks_per_ms();
    meter->calibrate_at = now + (now - live->header->identity.start_ticks);
}

static uint64_t faults_in(const struct rusage *usage)
{
    return (uint64_t)(usage->ru_minflt + usage->ru_majflt);
}

void meter_start(struct meter *meter, uint64_t now)
{
    *meter = (struct meter){.ready_ns = meter_ready_ns(0)};
    calibrate(meter, now);

    struct rusage usage;
    if (settings.reads_cpu && getrusage(RUSAGE_THREAD, &usage) == 0) {
        meter->sleeps = (uint64_t)usage.ru_nvcsw;
        meter->preemptions = (uint64_t)usage.ru_nivcsw;
        meter->page_faults = faults_in(&usage);
    }
    meter->cpu_ticks = ticks_now();
    meter->cpu_ns = (uint64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* The time since the CPU clock was last read, less what that clock has gained. */
static bool read_wait(struct meter *meter, uint64_t now, uint64_t *wait_ns)
{
    const uint64_t cpu_ns = (uint64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!cpu_ns)
        return false;
    if (now >= meter->calibrate_at)
        calibrate(meter, now);

    const uint64_t ran_ns = cpu_ns - meter->cpu_ns;
    const uint64_t passed_ns =
        scaled(now - least(meter->cpu_ticks, now), CLOCK_NS_PER_MS, meter->ticks_per_ms);
    *wait_ns = passed_ns - least(ran_ns, passed_ns);
    meter->cpu_ns = cpu_ns;
    meter->cpu_ticks = now;
    return true;
}

static bool may_read_schedstat(struct meter *meter, uint64_t now, uint64_t wait_ns, bool preempted)
{
    const uint64_t spacing = SCHEDSTAT_SPACING_MS * meter->ticks_per_ms;
    const bool is_long = wait_ns >= SEG_LONG_WAIT_NS;
    const bool is_wanted = is_long || meter->slept_since_ns >= SCHEDSTAT_WAIT_NS;
    const unsigned burst = is_long && preempted ? SCHEDSTAT_BURST : SCHEDSTAT_PLAIN_BURST;
    if (meter->ready_ns == SEG_UNKNOWN || !is_wanted ||
        (wait_ns < SCHEDSTAT_WAIT_NS && !budget_allows(meter->schedstat_due, now, spacing, burst)))
        return false;
    if (wait_ns < SCHEDSTAT_WAIT_NS)
        budget_spend(&meter->schedstat_due, now, spacing, burst);
    return true;
}

/* Of a wait in which the thread slept, the part for which it could have run. */
static uint64_t ready_part(struct meter *meter, uint64_t now, uint64_t wait_ns, bool preempted)
{
    const uint64_t ready_ns =
        may_read_schedstat(meter, now, wait_ns, preempted) ? meter_ready_ns(0) : SEG_UNKNOWN;
    if (ready_ns == SEG_UNKNOWN) {
        meter->slept_since_ns += wait_ns;
        return 0;
    }
    uint64_t gain_ns = ready_ns - least(meter->ready_ns + meter->ready_since_ns, ready_ns);
    /* Earlier sleeps also waited to be woken, though seldom for more than a quarter of their time.
     */
    const uint64_t earlier_ns = meter->slept_since_ns;
    if (!preempted)
        gain_ns -= least(scaled(gain_ns, earlier_ns, earlier_ns + wait_ns + 1), earlier_ns / 4);

    meter->ready_ns = ready_ns;
    meter->ready_since_ns = meter->slept_since_ns = 0;
    return least(gain_ns, wait_ns);
}

bool meter_read(struct meter *meter, uint64_t now, bool may_have_stalled, struct use *use)
{
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) != 0)
        return false;
    const bool slept = (uint64_t)usage.ru_nvcsw != meter->sleeps;
    const bool preempted = (uint64_t)usage.ru_nivcsw != meter->preemptions;
    *use = (struct use){.amounts[USE_PAGE_FAULTS] = faults_in(&usage) - meter->page_faults};
    use->sleeps = (uint64_t)usage.ru_nvcsw - meter->sleeps;
    meter->sleeps += use->sleeps;
    meter->preemptions = (uint64_t)usage.ru_nivcsw;
    meter->page_faults = faults_in(&usage);

    /* Interrupts can be left out of the CPU clock. Left unread, they would add up to a wait. */
    const bool is_stale = now - meter->cpu_ticks > meter->ticks_per_ms;
    uint64_t wait_ns = 0;
    if ((slept || preempted || may_have_stalled || is_stale) && !read_wait(meter, now, &wait_ns))
        return false;
    if (!slept && !preempted && (!may_have_stalled || wait_ns < SEG_LONG_WAIT_NS))
        return true;

    const uint64_t ready_ns = slept ? ready_part(meter, now, wait_ns, preempted) : wait_ns;
    if (preempted && !slept)
        meter->ready_since_ns += wait_ns;
    use->amounts[USE_READY] = meter_ticks(meter, ready_ns);
    use->amounts[USE_BLOCKED] = meter_ticks(meter, wait_ns - ready_ns);
    return true;
}

void meter_publish(const struct meter *meter, struct seg_reading *shared)
{
    seg_store(shared->ticks, meter->cpu_ticks);
    seg_store(shared->cpu_ns, meter->cpu_ns);
    seg_store(shared->ready_ns, add_saturating(meter->ready_ns, meter->ready_since_ns));
    seg_store(shared->sleeps, meter->sleeps);
    seg_store(shared->page_faults, meter->page_faults);
}
