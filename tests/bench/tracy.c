/*
 * The "nested" loop of work.c, on Tracy's client. It starts once a sink is connected. The second
 * figure is taken when standard input closes, which the sink does once the stream has run dry.
 */
#define TRACY_ENABLE
#include <stdio.h>
#include <stdlib.h>
#include <tracy/TracyC.h>
#include <unistd.h>

#include "segment/ticks.h"

int main(int argc, char **argv)
{
    const long tasks = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    while (!TracyCIsConnected)
        usleep(1000);

    const int64_t cpu_start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    const int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < tasks; i += 2) {
        TracyCZoneN(outer, "task 0", 1);
        TracyCZoneN(inner, "task 1", 1);
        TracyCZoneEnd(inner);
        TracyCZoneEnd(outer);
    }
    printf("%f\n", (double)(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / (double)tasks);
    fflush(stdout);

    getchar();
    printf("%f\n",
           (double)(clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_start_ns) / (double)tasks);
    fflush(stdout);
    _exit(0);
}
