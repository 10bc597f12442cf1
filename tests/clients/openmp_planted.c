/*
 * An OpenMP program with two planted faults: `tally` queues at a critical section, and in `skewed`
 * one thread has 30 ms more work than the rest. `even` has neither. The work sleeps, so that the
 * figures hold on a machine with few cores. Usage: openmp-planted [ROUNDS [SERIAL-MS]]
 */
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 4, MS = 1000 };

static void tally(void)
{
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp critical
        usleep(5 * MS);
    }
}

static void skewed(void)
{
#pragma omp parallel for num_threads(THREADS) schedule(static)
    for (int i = 0; i < THREADS; i++)
        usleep(i == 2 ? 32 * MS : 2 * MS);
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
