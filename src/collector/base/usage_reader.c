#include "collector/base/usage_reader.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/base/collector_state.h"
#include "collector/base/stamp.h"

static uint64_t min_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint64_t usage_ns_to_ticks(const struct usage_reader *reader, uint64_t ns)
{
    return scale_by_ratio(ns, reader->ticks_per_ms, CLOCK_NS_PER_MS);
}

/* The rate gets more exact as the process ages, so it is measured again at twice the age. */
static void calibrate(struct usage_reader *reader, uint64_t now)
{
    reader->ticks_per_ms = clock_ticks_per_ms();
    reader->calibrate_at = now + (now - collector_state->header->identity.start_ticks);
}

/* Updates the reader's counts of context switches and page faults. */
static bool read_counts(struct usage_reader *reader)
{
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) != 0)
        return false;
    reader->sleeps = (uint64_t)usage.ru_nvcsw;
    reader->preemptions = (uint64_t)usage.ru_nivcsw;
    reader->page_faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
    return true;
}

static bool has_counted_switches(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_nvcsw + usage.ru_nivcsw > 0;
}

void usage_setup(void)
{
    enum { SLEEPS = 3, SLEEP_NS = 50000 };
    /* Sleep to cause a context switch. The sleep of libc would be a cancellation point. */
    for (int i = 0; i < SLEEPS && settings.reads_cpu && !has_counted_switches(); i++)
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = SLEEP_NS},
                NULL);
    settings.reads_cpu = settings.reads_cpu && has_counted_switches();
}

/* Whether the TSC may have counted through a suspend since the last reading. */
static bool was_suspended(struct usage_reader *reader, uint64_t wait_ns)
{
    if (wait_ns < MIN_SUSPEND_NS)
        return false;
    const int64_t before_ns = reader->suspended_ns;
    reader->suspended_ns = clock_suspended_ns(collector_state->header->identity.offsets);
    return ticks_are_tsc() && reader->suspended_ns > before_ns + MIN_SUSPEND_NS;
}

void usage_start(struct usage_reader *reader, uint64_t now)
{
    *reader = (struct usage_reader){
        .suspended_ns = clock_suspended_ns(collector_state->header->identity.offsets)};
    reader->ready_ns = run_queue_open(&reader->run_queue);
    calibrate(reader, now);

    if (settings.reads_cpu)
        read_counts(reader);
    reader->cpu_ticks = ticks_now();
    reader->cpu_ns = (uint64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Gives the time off the CPU since the CPU clock was last read. */
static bool read_wait(struct usage_reader *reader, uint64_t now, uint64_t *wait_ns)
{
    const uint64_t cpu_ns = (uint64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!cpu_ns)
        return false;
    if (now >= reader->calibrate_at)
        calibrate(reader, now);

    const uint64_t ran_ns = cpu_ns - reader->cpu_ns;
    const uint64_t passed_ns =
        scale_by_ratio(now - min_of(reader->cpu_ticks, now), CLOCK_NS_PER_MS, reader->ticks_per_ms);
    *wait_ns = passed_ns - min_of(ran_ns, passed_ns);
    reader->cpu_ns = cpu_ns;
    reader->cpu_ticks = now;
    return true;
}

/* The run-queue wait that no earlier reading has accounted for, or SEG_READY_UNKNOWN. */
static uint64_t read_ready(struct usage_reader *reader)
{
    const uint64_t known_ns = reader->ready_ns;
    reader->ready_ns = run_queue_wait_ns(&reader->run_queue);
    return known_ns == SEG_READY_UNKNOWN || reader->ready_ns == SEG_READY_UNKNOWN
               ? SEG_READY_UNKNOWN
               : reader->ready_ns - min_of(known_ns, reader->ready_ns);
}

bool usage_read(struct usage_reader *reader, uint64_t now, bool may_have_stalled,
                struct usage_delta *delta)
{
    const struct usage_reader before = *reader;
    if (!read_counts(reader))
        return false;
    *delta =
        (struct usage_delta){.amounts[USAGE_PAGE_FAULTS] = reader->page_faults - before.page_faults,
                             .sleeps = reader->sleeps - before.sleeps};
    const bool slept = delta->sleeps, preempted = reader->preemptions != before.preemptions;

    /*
     * The run queue is read first, because reading the CPU clock often gets the thread preempted.
     */
    const uint64_t queued_ns = slept ? read_ready(reader) : 0;

    /* The CPU clock may leave out interrupts, which would add up to a false wait if left unread. */
    const bool is_stale = now - reader->cpu_ticks > reader->ticks_per_ms;
    uint64_t wait_ns = 0;
    if ((slept || preempted || may_have_stalled || is_stale) && !read_wait(reader, now, &wait_ns))
        return false;
    if (was_suspended(reader, wait_ns) || queued_ns == SEG_READY_UNKNOWN)
        return false;
    if (!slept && !preempted && (!may_have_stalled || wait_ns < SEG_LONG_WAIT_NS))
        return true;

    const uint64_t ready_ns = slept ? min_of(queued_ns, wait_ns) : wait_ns;
    if (preempted && !slept)
        reader->ready_ns = add_saturating(reader->ready_ns, wait_ns);
    delta->amounts[USAGE_READY] = usage_ns_to_ticks(reader, ready_ns);
    delta->amounts[USAGE_BLOCKED] = usage_ns_to_ticks(reader, wait_ns - ready_ns);
    return true;
}

void usage_publish(const struct usage_reader *reader, struct seg_usage *shared)
{
    seg_store(shared->ticks, reader->cpu_ticks);
    seg_store(shared->cpu_ns, reader->cpu_ns);
    seg_store(shared->ready_ns, reader->ready_ns);
    seg_store(shared->sleeps, reader->sleeps);
    seg_store(shared->page_faults, reader->page_faults);
    seg_store(shared->suspended_ns, reader->suspended_ns);
}
