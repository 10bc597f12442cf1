#include "collector/base/usage_reader.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/base/collector_state.h"
#include "collector/base/stamp.h"

__extension__ typedef unsigned __int128 wide;

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t scaled(uint64_t value, uint64_t times, uint64_t over)
{
    return (uint64_t)((wide)value * times / over);
}

uint64_t meter_ticks(const struct usage_reader *meter, uint64_t ns)
{
    return scaled(ns, meter->ticks_per_ms, CLOCK_NS_PER_MS);
}

/* The rate gets more exact as the process ages, so it is measured again at twice the age. */
static void calibrate(struct usage_reader *meter, uint64_t now)
{
    meter->ticks_per_ms = clock_ticks_per_ms();
    meter->calibrate_at = now + (now - collector->header->identity.start_ticks);
}

static uint64_t faults_in(const struct rusage *usage)
{
    return (uint64_t)(usage->ru_minflt + usage->ru_majflt);
}

static bool has_counted_switches(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_nvcsw + usage.ru_nivcsw > 0;
}

void meter_setup(void)
{
    enum { NAPS = 3, NAP_NS = 50000 };
    /* The C library's own call would be a cancellation point. */
    for (int nap = 0; nap < NAPS && settings.reads_cpu && !has_counted_switches(); nap++)
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = NAP_NS},
                NULL);
    settings.reads_cpu = settings.reads_cpu && has_counted_switches();
}

static int64_t suspended_ns(void)
{
    return clock_suspended_ns(collector->header->identity.offsets);
}

/* Whether the TSC may have counted through a suspend since the last reading. */
static bool was_suspended(struct usage_reader *meter, uint64_t wait_ns)
{
    if (wait_ns < MIN_SUSPEND_NS)
        return false;
    const int64_t before_ns = meter->suspended_ns;
    meter->suspended_ns = suspended_ns();
    return ticks_are_tsc() && meter->suspended_ns > before_ns + MIN_SUSPEND_NS;
}

void meter_start(struct usage_reader *meter, uint64_t now)
{
    *meter = (struct usage_reader){.suspended_ns = suspended_ns()};
    meter->ready_ns = run_queue_open(&meter->run_queue);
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
static bool read_wait(struct usage_reader *meter, uint64_t now, uint64_t *wait_ns)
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

/* The run-queue wait that no earlier reading has accounted for, or SEG_UNKNOWN. */
static uint64_t read_ready(struct usage_reader *meter)
{
    const uint64_t known_ns = meter->ready_ns;
    meter->ready_ns = run_queue_wait_ns(&meter->run_queue);
    return known_ns == SEG_UNKNOWN || meter->ready_ns == SEG_UNKNOWN
               ? SEG_UNKNOWN
               : meter->ready_ns - least(known_ns, meter->ready_ns);
}

bool meter_read(struct usage_reader *meter, uint64_t now, bool may_have_stalled, struct use *use)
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

    /* This comes before the CPU clock, whose reading often costs the thread its CPU. */
    const uint64_t queued_ns = slept ? read_ready(meter) : 0;

    /* Interrupts can be left out of the CPU clock. Left unread, they would add up to a wait. */
    const bool is_stale = now - meter->cpu_ticks > meter->ticks_per_ms;
    uint64_t wait_ns = 0;
    if ((slept || preempted || may_have_stalled || is_stale) && !read_wait(meter, now, &wait_ns))
        return false;
    if (was_suspended(meter, wait_ns) || queued_ns == SEG_UNKNOWN)
        return false;
    if (!slept && !preempted && (!may_have_stalled || wait_ns < SEG_LONG_WAIT_NS))
        return true;

    const uint64_t ready_ns = slept ? least(queued_ns, wait_ns) : wait_ns;
    if (preempted && !slept)
        meter->ready_ns = add_saturating(meter->ready_ns, wait_ns);
    use->amounts[USE_READY] = meter_ticks(meter, ready_ns);
    use->amounts[USE_BLOCKED] = meter_ticks(meter, wait_ns - ready_ns);
    return true;
}

void meter_publish(const struct usage_reader *meter, struct seg_usage *shared)
{
    seg_store(shared->ticks, meter->cpu_ticks);
    seg_store(shared->cpu_ns, meter->cpu_ns);
    seg_store(shared->ready_ns, meter->ready_ns);
    seg_store(shared->sleeps, meter->sleeps);
    seg_store(shared->page_faults, meter->page_faults);
    seg_store(shared->suspended_ns, meter->suspended_ns);
}
