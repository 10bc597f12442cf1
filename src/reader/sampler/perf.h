/* The kernel's record of one thread: a sample for each period that it runs, and its switches. */
#pragma once

#include <sys/types.h>

#include "reader/sampler/machine.h"

enum { PERF_LEAST_BYTES = 64 << 10, PERF_MOST_BYTES = 1 << 20 };

/* All zeros is closed. */
struct perf_ring {
    struct perf_event_mmap_page *page;
    size_t size;
    bool sees_kernel; /* otherwise a sample that falls in a system call or a fault is left out */
};

enum perf_news {
    NEWS_SAMPLE,
    NEWS_RUNS,
    NEWS_PREEMPTED,
    NEWS_SLEEPS,
    NEWS_MAPPED_CODE,
    NEWS_LOST, /* the ring was full, so some records before this are missing */
    NEWS_ENDED,
    NEWS_OTHER,
};

struct perf_record {
    enum perf_news news;
    int64_t monotonic_ns;

    /* Of a sample. The stack starts at the stack pointer, and lasts until the next perf_next. */
    struct registers registers;
    const char *stack;
    size_t stack_size;
    bool stack_goes_on;
};

enum perf_outcome { PERF_OPENED, PERF_REFUSED, PERF_NO_MEMORY };

/* `size` is a power of two; it settles for less if it must. Sets errno on failure. */
enum perf_outcome perf_open(struct perf_ring *ring, pid_t tid, int64_t period_ns, size_t size);
void perf_close(struct perf_ring *ring);

bool perf_has_news(const struct perf_ring *ring);
/* Whether the kernel may have had to leave out records since the newest that is there. */
bool perf_is_full(const struct perf_ring *ring);
/* Takes the oldest record, if there is one. */
bool perf_next(struct perf_ring *ring, struct perf_record *record);
