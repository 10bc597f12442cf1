/*
 * Serves requests of five tasks and a tag, at a steady rate, and at the end prints how many.
 *
 *   shop THREADS REQUESTS-A-SECOND
 *
 * Each line of input makes one request wait for so many milliseconds. An empty line stops it.
 */
#include <ittnotify.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_THREADS = 64, STEPS = 4, SECOND = 1000000000 };

static __itt_domain *domain;
static __itt_string_handle *request, *tenant, *steps[STEPS];
static long period_ns;
static atomic_long served, stall_ms;
static atomic_bool is_closed;

static void work(unsigned *seed)
{
    for (volatile int left = 500 + rand_r(seed) % 4000; left > 0; left--)
        continue;
}

/* Returns whether it stalled. */
static bool serve(unsigned *seed)
{
    static const char *const tenants[] = {"acme", "bolt", "core", "dyne"};
    const long wait_ms = atomic_exchange(&stall_ms, 0);
    __itt_task_begin(domain, __itt_null, __itt_null, request);
    __itt_metadata_str_add(domain, __itt_null, tenant, wait_ms ? "slow" : tenants[rand_r(seed) % 4],
                           4);
    for (int step = 0; step < STEPS; step++) {
        __itt_task_begin(domain, __itt_null, __itt_null, steps[step]);
        work(seed);
        if (wait_ms && step == 1)
            nanosleep(&(struct timespec){wait_ms / 1000, wait_ms % 1000 * 1000000}, NULL);
        __itt_task_end(domain);
    }
    __itt_task_end(domain);
    served++;
    return wait_ms > 0;
}

static void *run_worker(void *seed)
{
    struct timespec due;
    __itt_thread_set_name("worker");
    clock_gettime(CLOCK_MONOTONIC, &due);
    while (!is_closed) {
        /* It does not make up for a stall, so that the rate never passes the one given. */
        if (serve(seed))
            clock_gettime(CLOCK_MONOTONIC, &due);
        due.tv_sec += (due.tv_nsec + period_ns) / SECOND;
        due.tv_nsec = (due.tv_nsec + period_ns) % SECOND;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static const char *const names[STEPS] = {"parse", "query", "render", "send"};
    const long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MAX_THREADS)
        return EXIT_FAILURE;
    period_ns = SECOND * count / strtol(argv[2], NULL, 10);
    domain = __itt_domain_create("shop");
    request = __itt_string_handle_create("request");
    tenant = __itt_string_handle_create("tenant");
    for (int step = 0; step < STEPS; step++)
        steps[step] = __itt_string_handle_create(names[step]);

    pthread_t threads[MAX_THREADS];
    unsigned seeds[MAX_THREADS];
    for (unsigned i = 0; i < count; i++) {
        seeds[i] = i;
        if (pthread_create(&threads[i], NULL, run_worker, &seeds[i]) != 0)
            abort();
    }
    puts("open");
    fflush(stdout);
    for (char line[32]; fgets(line, sizeof line, stdin) && line[0] != '\n';)
        stall_ms = strtol(line, NULL, 10);
    is_closed = true;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", (long)served);
    return EXIT_SUCCESS;
}
