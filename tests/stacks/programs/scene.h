/* What the programs with planted causes share. */
#pragma once

#include <ittscope.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A function that keeps its name and its place in the stack, if it is built without tail calls. */
#define STEP __attribute__((noinline, used))

static inline long cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Repeats a statement until the thread has run for so long, however busy the machine is. */
#define FOR_CPU_MS(ms) for (const long until = cpu_us() + (ms)*1000L; cpu_us() < until;)
#define SPIN(turns) for (volatile int turn = 0; turn < (turns); turn++)

static inline pthread_t start(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument) != 0)
        abort();
    return thread;
}

static inline void stay_until_end_of_input(void)
{
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    _exit(0);
}
