/* Lets a test program compete for one CPU, and measure how long it waited for the CPU. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static inline void *spin_forever(void *unused)
{
    for (volatile int forever = 1; forever;)
        continue;
    return unused;
}

/* Pins the calling thread to its present CPU, and starts busy threads on the same CPU. */
static inline void start_rivals(int count)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    for (int i = 0; i < count; i++)
        pthread_create(&(pthread_t){0}, NULL, spin_forever, NULL);
}

/* A thread's total wait for a CPU, from an open /proc/thread-self/schedstat. */
static inline int64_t run_queue_ns(int schedstat_fd)
{
    char line[64] = "";
    if (pread(schedstat_fd, line, sizeof line - 1, 0) <= 0)
        abort();
    return strtoll(line + strcspn(line, " "), NULL, 10);
}

/* A monotonic clock that stands still while the thread waits for a CPU. */
static inline int64_t unqueued_ns(int schedstat_fd)
{
    for (struct timespec now;;) {
        const int64_t queued_ns = run_queue_ns(schedstat_fd);
        clock_gettime(CLOCK_MONOTONIC, &now);
        if (run_queue_ns(schedstat_fd) == queued_ns)
            return now.tv_sec * INT64_C(1000000000) + now.tv_nsec - queued_ns;
    }
}
