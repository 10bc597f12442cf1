/*
 * A perf_event ring buffer for one thread. The kernel writes a sample to it, with registers and a
 * copy of the stack, for each period that the thread runs. It also records the thread's context
 * switches, the code that the thread maps, and its exit.
 */
#pragma once

#include "reader/unwind/unwind.h"

enum { PERF_MIN_BYTES = 64 << 10, PERF_MAX_BYTES = 1 << 20, PERF_MAX_STACK_BYTES = 32 << 10 };

struct perf_options {
    pid_t tid;
    int64_t period_ns;
    size_t size;            /* a power of two; perf_open settles for less if it must */
    bool with_first_sample; /* an extra sample, as soon as the thread runs */
    int wake_fd;            /* an epoll instance that each sample makes readable, or zero */
};

/* A ring that is all zeros is closed. */
struct perf_ring {
    struct perf_event_mmap_page *page;
    size_t size;
    bool wakes;
    bool includes_kernel;          /* otherwise samples in system calls and faults are left out */
    int fault_fd, first_sample_fd; /* further events that write to this ring, or zero */
};

enum ring_event {
    RING_SAMPLE,
    RING_PAGE_FAULT, /* one for about each period spent in page faults */
    RING_SWITCHED_IN,
    RING_PREEMPTED,
    RING_BLOCKED,
    RING_MMAP,
    RING_LOST, /* the ring was full, so some records before this are missing */
    RING_EXEC,
    RING_EXIT, /* the thread has exited, or has run a program that we may not sample */
    RING_OTHER,
};

/* What this points to lasts until the next perf_next. */
struct perf_record {
    enum ring_event event;
    int64_t time_ns; /* on perf's clock: CLOCK_MONOTONIC, outside any time namespace */
    int cpu;
    const struct mmap_record *mmap; /* of RING_MMAP */
    struct stack_copy stack;        /* of RING_SAMPLE and RING_PAGE_FAULT */
};

/* Returns zero or an errno, which is ENOMEM if no more memory may be locked. */
int perf_open(struct perf_ring *ring, struct perf_options options);
/* Whether the kernel lets us sample our own code. */
bool perf_is_allowed(void);
/* Opens a ring for one sample alone, which is taken once the thread has run for `delay_ns`. */
bool perf_open_probe(struct perf_ring *ring, pid_t tid, int64_t delay_ns);
/* Returns how long the thread ran until that sample, or until now if there is none. */
int64_t perf_stop_probe(const struct perf_ring *ring);
/* The same time, for a probe that goes on. */
int64_t perf_probe_ran_ns(const struct perf_ring *ring);
void perf_cancel_first_sample(struct perf_ring *ring);
void perf_close(struct perf_ring *ring);

bool perf_has_records(const struct perf_ring *ring);
/* Whether the kernel may have had to drop records that are newer than those in the ring. */
bool perf_is_full(const struct perf_ring *ring);
/* The time up to which perf_next must go to reach a RING_MMAP, or INT64_MAX. */
int64_t perf_next_mmap_ns(const struct perf_ring *ring);

/* What the unread records say of the thread. */
struct ring_summary {
    int64_t sample_ns; /* of the newest sample, on perf's clock; or zero */
    bool is_awake;     /* it surely has not blocked since that sample */
};

struct ring_summary perf_peek(const struct perf_ring *ring);
/* Takes the oldest record, if there is one that is no later than `until_ns`. */
bool perf_next(struct perf_ring *ring, int64_t until_ns, struct perf_record *record);
