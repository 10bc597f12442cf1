/*
 * Asks the kernel how the calling thread has spent its time since the last reading: how long it was
 * ready and waited for a CPU, how long it was blocked, and how many pages it faulted in.
 *
 * getrusage gives context switches and page faults. The thread's CPU clock is read only if there
 * was a switch, or if a hypervisor may have stolen time. Time off the CPU with no voluntary switch
 * is ready time. After a sleep, run_queue.h says how much was ready, and the rest was blocked.
 */
#pragma once

#include "collector/base/run_queue.h"
#include "segment/layout.h"

struct usage_reader {
    uint64_t ticks_per_ms, calibrate_at; /* the rate of ticks, and when to measure it again */
    uint64_t sleeps, preemptions, page_faults;
    uint64_t cpu_ns, cpu_ticks; /* the thread's CPU clock, and when that was read */
    uint64_t ready_ns;          /* its run-queue wait so far, or SEG_READY_UNKNOWN */
    int64_t suspended_ns;       /* how long the machine had been suspended, when last checked */
    struct run_queue run_queue;
};

enum { USAGE_READY, USAGE_BLOCKED, USAGE_PAGE_FAULTS, USAGE_KINDS };

/* The difference between two readings. Times are in ticks. */
struct usage_delta {
    uint64_t amounts[USAGE_KINDS];
    uint64_t sleeps;
};

/* Turns readings off where the kernel counts no context switches, as under gVisor. */
void usage_setup(void);

void usage_start(struct usage_reader *reader, uint64_t now);

/*
 * Takes a reading, as of `now`, which has just passed. With `may_have_stalled`, it also looks for
 * time that was lost without a context switch, as to a hypervisor. Fails if the kernel refuses,
 * or if the machine was suspended meanwhile.
 */
bool usage_read(struct usage_reader *reader, uint64_t now, bool may_have_stalled,
                struct usage_delta *delta);

/* Copies the last reading to the segment. */
void usage_publish(const struct usage_reader *reader, struct seg_usage *shared);

uint64_t usage_ns_to_ticks(const struct usage_reader *reader, uint64_t ns);

/*
 * A rate limiter that allows one action in every `spacing` ticks, and saves up at most `burst` of
 * them. `due` is the time at which the actions so far will have been paid for.
 */
static inline bool budget_allows(uint64_t due, uint64_t now, uint64_t spacing, unsigned burst)
{
    return due < now + spacing * burst;
}

static inline void budget_spend(uint64_t *due, uint64_t now, uint64_t spacing, unsigned burst)
{
    if (budget_allows(*due, now, spacing, burst))
        *due = (*due > now ? *due : now) + spacing;
}
