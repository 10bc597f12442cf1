/* The clocks that a segment's times are read from, and the scheduler's times for a thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND INT64_C(1000000000)

#ifdef __x86_64__
enum { HAVE_TSC = 1 };
static inline uint64_t tsc_read(void)
{
    return __builtin_ia32_rdtsc();
}
#else
enum { HAVE_TSC = 0 };
static inline uint64_t tsc_read(void)
{
    return 0;
}
#endif

/* Zero if the clock does not exist, as for a thread that has gone. */
static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* If the boot clock gains this much on the monotonic clock, the machine was suspended. */
enum { MIN_SUSPEND_NS = 100000000 };

/* The CPU's time-stamp counter (TSC) and CLOCK_MONOTONIC, read at one instant. */
struct clock_pair {
    uint64_t tsc;
    int64_t monotonic_ns;
};

struct clock_pair clock_pair_read(void);

/* Whether the kernel keeps time with the TSC, and so vouches that it is steady on every core. */
bool tsc_is_trusted(void);

/* How far a time namespace sets its clocks ahead of the host's. */
struct clock_offsets {
    int64_t monotonic_ns, boot_ns;
};

/* Returns the calling process's offsets, or zeros if they cannot be known. */
struct clock_offsets clock_offsets_read(void);

/* How long the machine has been suspended since it booted. `offsets` are the caller's. */
int64_t clock_suspended_ns(struct clock_offsets offsets);

/* What the kernel's scheduler has counted for one thread. A wait counts once it is over. */
struct schedstat {
    uint64_t cpu_ns;     /* lags by up to a timer tick while the thread runs */
    uint64_t ready_ns;   /* on a run queue, waiting for a CPU */
    uint64_t timeslices; /* how often it has been given a CPU */
};

/* Parses a schedstat file of /proc. Fails if the kernel keeps none. */
bool schedstat_parse(const char *line, struct schedstat *stat);
