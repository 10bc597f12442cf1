/*
 * An OpenMP program with two planted faults: `tally` queues at a critical section, and in `skewed`
 * one thread has 30 ms more work than the rest. `even` has neither. The work sleeps, so that the
 * figures hold on a machine with few cores. Usage: openmp-planted [ROUNDS [SERIAL-MS]]
 */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 4, MS = 1000 };

/*
 * Waits for the other threads, so that one which starts late on a busy machine shortens nobody's
 * wait. It is no OpenMP barrier, which would be measured itself.
 */
static void await_count(const atomic_int *count, int wanted)
{
    while (*count < wanted)
        usleep(MS / 10);
}

static void tally(void)
{
    atomic_int arrived = 0;
#pragma omp parallel num_threads(THREADS)
    {
        arrived++;
#pragma omp critical
        {
            await_count(&arrived, THREADS);
            usleep(5 * MS);
        }
    }
}

static void skewed(void)
{
    atomic_int finished = 0;
#pragma omp parallel for num_threads(THREADS) schedule(static)
    for (int i = 0; i < THREADS; i++) {
        usleep(2 * MS);
        if (i == 2) {
            await_count(&finished, THREADS - 1);
            usleep(30 * MS);
        }
        finished++;
    }
}

static void even(void)
{
#pragma omp parallel num_threads(THREADS)
    {
        usleep(2 * MS);
#pragma omp barrier
        usleep(2 * MS);
    }
}

int main(int argc, char **argv)
{
    const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 5;
    const long serial_ms = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (long i = 0; i < rounds; i++) {
        tally();
        skewed();
        even();
        usleep((useconds_t)(serial_ms * MS));
    }
}
