/*
 * A meter asks the kernel how the calling thread has spent its time since the last reading: how
 * long it waited for a CPU, how long it slept, and how many pages it faulted in.
 */
#pragma once

#include <stdbool.h>

#include "segment/layout.h"

struct meter {
    uint64_t ticks_per_ms, calibrate_at;
    uint64_t sleeps, preemptions, page_faults;
    uint64_t cpu_ns, cpu_ticks; /* the thread's CPU clock, and when that was read */
    uint64_t ready_ns;          /* its run-queue wait when last read, or SEG_UNKNOWN */
    uint64_t ready_since_ns;    /* waits since then in which it only lost the CPU */
    uint64_t slept_since_ns;    /* and those in which it slept */
    uint64_t schedstat_due;     /* see budget_spend */
};

enum { USE_READY, USE_BLOCKED, USE_PAGE_FAULTS, USES };

/* Waits are in ticks. */
struct use {
    uint64_t amounts[USES];
    uint64_t sleeps;
};

void meter_start(struct meter *meter, uint64_t now);

/*
 * Takes a reading, as of `now`, which has just passed. With `may_have_stalled`, it also looks for
 * time that was lost without a context switch, as to a hypervisor. Fails if the kernel refuses.
 */
bool meter_read(struct meter *meter, uint64_t now, bool may_have_stalled, struct use *use);

void meter_publish(const struct meter *meter, struct seg_reading *shared);

uint64_t meter_ticks(const struct meter *meter, uint64_t ns);

/* The run-queue wait of a thread of this process, or with zero of the caller; or SEG_UNKNOWN. */
uint64_t meter_ready_ns(int tid);

/*
 * A budget allows one act in every `spacing` ticks, and saves up at most `burst` of them. `due` is
 * the time at which the acts so far will have been paid for.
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
