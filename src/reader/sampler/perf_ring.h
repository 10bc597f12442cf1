/* The kernel's record of one thread: a sample for each period that it runs, and its switches. */
#pragma once

#include <sys/types.h>

#include "reader/unwind/registers.h"

enum { PERF_MIN_BYTES = 64 << 10, PERF_MAX_BYTES = 1 << 20, PERF_MAX_STACK_BYTES = 32 << 10 };

struct perf_options {
    pid_t tid;
    int64_t period_ns;
    size_t size; /* a power of two; perf_open settles for less if it must */
    bool with_switches;
    bool with_first_sample; /* one extra, as soon as the thread runs */
};

/* All zeros is closed. */
struct perf_ring {
    struct perf_event_mmap_page *page;
    size_t size;
    bool has_switches;
    bool sees_kernel; /* otherwise a sample that falls in a system call or a fault is left out */
    int fault_fd, first_sample_fd; /* further events that write to this ring, or zero */
};

enum perf_news {
    NEWS_SAMPLE,
    NEWS_PAGE_FAULT, /* without `sees_kernel`: one for about each period spent in page faults */
    NEWS_RUNS,
    NEWS_PREEMPTED,
    NEWS_SLEEPS,
    NEWS_MAPPED_CODE,
    NEWS_LOST, /* the ring was full, so some records before this are missing */
    NEWS_ENDED,
    NEWS_OTHER,
};

/* What this points to lasts until the next perf_next. */
struct perf_record {
    enum perf_news news;
    int64_t monotonic_ns;
    int cpu;
    const struct mmap_record *mapping;

    /* Of a sample or a page fault. The stack starts at the stack pointer. */
    struct registers registers;
    const char *stack;
    size_t stack_size;
    bool fills_room; /* the kernel copied as much as it was asked to */
};

enum perf_outcome { PERF_OPENED, PERF_REFUSED, PERF_NO_MEMORY };

/* Sets errno on failure. */
enum perf_outcome perf_open(struct perf_ring *ring, struct perf_options options);
void perf_cancel_first_sample(struct perf_ring *ring);
void perf_close(struct perf_ring *ring);

bool perf_has_news(const struct perf_ring *ring);
/* Whether the kernel may have had to leave out records since the newest that is there. */
bool perf_is_full(const struct perf_ring *ring);
/* The time up to which perf_next must go to reach a NEWS_MAPPED_CODE, or INT64_MAX. */
int64_t perf_next_mapping_ns(const struct perf_ring *ring);
/* Takes the oldest record, if there is one that is no later than `monotonic_ns`. */
bool perf_next(struct perf_ring *ring, int64_t monotonic_ns, struct perf_record *record);
