/*
 * `work LOOP TASKS [THREADS [NS]]` runs one of the benchmark's loops, and prints the nanoseconds
 * that a task took in the calling thread, and of the whole process's CPU time.
 *
 * A loop runs the tasks that are numbered from `first` up to `end`. A quarter as many again come
 * first and are not timed, because a path's first instances cost far more than its later ones.
 */
#include <ittnotify.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "segment/ticks.h"

enum {
    NAMES = 1000,
    DEPTH = 100,
    IN_FLIGHT = 10000,
    MAX_THREADS = 1024,
    FAN_OUT = 10,
    PATHS = 200,
    COMPUTING_STEPS = 700000,
    OBJECTS = 16384,
    OBJECT_BYTES = 200,
    CHILDREN = 100,
    CLOCK_HZ = 1500000000
};

static __itt_domain *domain;
static __itt_string_handle *names[NAMES];
static long tasks;
static int64_t length_ns;

static void nested(long first, long end)
{
    for (long i = first; i < end; i += 2) {
        __itt_task_begin(domain, __itt_null, __itt_null, names[0]);
        __itt_task_begin(domain, __itt_null, __itt_null, names[1]);
        __itt_task_end(domain);
        __itt_task_end(domain);
    }
}

static void siblings(long first, long end)
{
    for (long done = first; done < end; done += NAMES) {
        for (int i = 0; i < NAMES; i++) {
            __itt_task_begin(domain, __itt_null, __itt_null, names[i]);
            __itt_task_end(domain);
        }
    }
}

static void deep(long first, long end)
{
    for (long done = first; done < end; done += DEPTH) {
        for (int i = 0; i < DEPTH; i++)
            __itt_task_begin(domain, __itt_null, __itt_null, names[i]);
        for (int i = 0; i < DEPTH; i++)
            __itt_task_end(domain);
    }
}

static void create_each_time(long first, long end)
{
    static const char *const operators[] = {"aten::add", "aten::convolution",
                                            "aten::native_batch_norm", "aten::relu_"};
    for (long i = first; i < end; i++) {
        __itt_task_begin(domain, __itt_null, __itt_null,
                         __itt_string_handle_create(operators[i % 4]));
        __itt_task_end(domain);
    }
}

static void with_id(long first, long end)
{
    for (long i = first; i < end; i++) {
        __itt_task_begin(domain, __itt_id_make(names, (unsigned long long)i), __itt_null, names[0]);
        __itt_task_end(domain);
    }
}

static void by_function(long first, long end)
{
    for (long i = first; i < end; i++) {
        __itt_task_begin_fn(domain, __itt_null, __itt_null, (void *)by_function);
        __itt_task_end(domain);
    }
}

/* Each task is linked to an overlapped request, which has a hundred of them. */
static void with_parent(long first, long end)
{
    for (long done = first; done < end; done += CHILDREN) {
        const __itt_id request = __itt_id_make(names, (unsigned long long)done);
        __itt_task_begin_overlapped(domain, request, __itt_null, names[1]);
        for (int i = 0; i < CHILDREN; i++) {
            __itt_task_begin(domain, __itt_null, request, names[0]);
            __itt_task_end(domain);
        }
        __itt_task_end_overlapped(domain, request);
    }
}

/* Every span is a descendant of a task that may turn out slow, so the collector has to consider it.
 */
static void inside_long_task(long first, long end)
{
    __itt_task_begin(domain, __itt_null, __itt_null, names[2]);
    nested(first, end);
    __itt_task_end(domain);
}

/* By their given times, each task lasts `length_ns` ticks longer than the one before. */
static void give_times(__itt_clock_domain *clock, long first, long end)
{
    const int64_t start = 1000 * first + first * (first - 1) / 2 * length_ns;
    __itt_timestamp now = (__itt_timestamp)start;
    for (long i = first; i < end; i++) {
        __itt_task_begin_ex(domain, clock, now, __itt_null, __itt_null, names[0]);
        now += (__itt_timestamp)(1000 + i * length_ns);
        __itt_task_end_ex(domain, clock, now);
    }
}

static void given(long first, long end)
{
    give_times(NULL, first, end);
}

static void describe_clock(__itt_clock_info *info, void *unused)
{
    (void)unused;
    *info = (__itt_clock_info){.clock_freq = CLOCK_HZ};
}

static void on_clock_domain(long first, long end)
{
    static _Thread_local __itt_clock_domain *clock_domain;
    if (!clock_domain)
        clock_domain = __itt_clock_domain_create(describe_clock, NULL);
    give_times(clock_domain, first, end);
}

static void with_tag(long first, long end)
{
    static const char *const tenants[] = {"acme", "globex", "initech", "umbrella"};
    for (long i = first; i < end; i++) {
        __itt_task_begin(domain, __itt_null, __itt_null, names[0]);
        __itt_metadata_str_add(domain, __itt_null, names[1], tenants[i % 4], 0);
        __itt_task_end(domain);
    }
}

static void with_unique_tag(long first, long end)
{
    for (long i = first; i < end; i++) {
        __itt_task_begin(domain, __itt_null, __itt_null, names[0]);
        __itt_metadata_add(domain, __itt_null, names[1], __itt_metadata_s64, 1, &i);
        __itt_task_end(domain);
    }
}

/*
 * Each task spins for `length_ns` by the clock, so that the machine's speed does not come into it.
 * What the collector adds lies between the spins.
 */
static void lasting(long first, long end)
{
    for (long i = first; i < end; i++) {
        __itt_task_begin(domain, __itt_null, __itt_null, names[0]);
        const int64_t until_ns = clock_read_ns(CLOCK_MONOTONIC) + length_ns;
        while (clock_read_ns(CLOCK_MONOTONIC) < until_ns)
            continue;
        __itt_task_end(domain);
    }
}

/* A fixed amount of work in each task, so that whatever interrupts the thread adds to its time. */
static void computing(long first, long end)
{
    for (long i = first; i < end; i++) {
        __itt_task_begin(domain, __itt_null, __itt_null, names[0]);
        uint64_t state = 1;
        for (int step = 0; step < COMPUTING_STEPS; step++) {
            state = state * state + 1;
            __asm__ volatile("" : "+r"(state));
        }
        __itt_task_end(domain);
    }
}

static void keep_many_open(unsigned long long multiplier, long first, long end)
{
    for (unsigned long long i = (unsigned long long)first; i < (unsigned long long)end; i++) {
        __itt_task_begin_overlapped(domain, __itt_id_make(names, i * multiplier), __itt_null,
                                    names[0]);
        if (i >= IN_FLIGHT)
            __itt_task_end_overlapped(domain, __itt_id_make(names, (i - IN_FLIGHT) * multiplier));
    }
}

static void overlapped(long first, long end)
{
    keep_many_open(1, first, end);
}

/* Ids are the addresses of objects on the heap, which are taken in no order. */
static void on_heap(long first, long end)
{
    static void *objects[OBJECTS];
    unsigned short seed[3] = {1};
    for (long i = 0; first == 0 && i < OBJECTS; i++) {
        const long other = nrand48(seed) % (i + 1);
        objects[i] = objects[other];
        objects[other] = malloc(OBJECT_BYTES);
    }
    for (size_t i = (size_t)first; i < (size_t)end; i++) {
        __itt_task_begin_overlapped(domain, __itt_id_make(objects[i % OBJECTS], 0), __itt_null,
                                    names[0]);
        if (i >= IN_FLIGHT)
            __itt_task_end_overlapped(domain, __itt_id_make(objects[(i - IN_FLIGHT) % OBJECTS], 0));
    }
}

static void scattered(long first, long end)
{
    keep_many_open(0x9e3779b97f4a7c15, first, end);
}

/* For the viewer: each path ends ten times a second, with durations as varied as the demo's. */
static void many_paths(long first, long end)
{
    (void)first, (void)end;
    unsigned short seed[3] = {(unsigned short)gettid()};
    for (;; usleep(100000)) {
        __itt_timestamp now = __itt_get_timestamp();
        for (int i = 0; i < PATHS; i++) {
            __itt_task_begin_ex(domain, NULL, now, __itt_null, __itt_null, names[i]);
            if (i % FAN_OUT == 0)
                continue;
            now +=
                (__itt_timestamp)(20000 * exp(erand48(seed) + erand48(seed) + erand48(seed) - 1.5));
            __itt_task_end_ex(domain, NULL, now);
            if (i % FAN_OUT == FAN_OUT - 1)
                __itt_task_end_ex(domain, NULL, now);
        }
    }
}

static const struct loop {
    const char *name;
    void (*run)(long first, long end);
} loops[] = {{"nested", nested},
             {"siblings", siblings},
             {"deep", deep},
             {"create", create_each_time},
             {"id", with_id},
             {"overlapped", overlapped},
             {"scattered", scattered},
             {"tag", with_tag},
             {"lasting", lasting},
             {"unique", with_unique_tag},
             {"computing", computing},
             {"paths", many_paths},
             {"function", by_function},
             {"parent", with_parent},
             {"inside", inside_long_task},
             {"given", given},
             {"clock", on_clock_domain},
             {"heap", on_heap},
             {0}};

static const struct loop *loop = loops;

static pthread_barrier_t warmed_up;
static int64_t process_start_ns;

static void *run(void *elapsed_ns)
{
    const long untimed = tasks / 4;
    loop->run(0, untimed);
    if (pthread_barrier_wait(&warmed_up))
        process_start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    const int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    loop->run(untimed, untimed + tasks);
    *(int64_t *)elapsed_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    return NULL;
}

static int first_task(void)
{
    const int64_t start_ns = clock_read_ns(CLOCK_MONOTONIC);
    domain = __itt_domain_create("bench");
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("first"));
    __itt_task_end(domain);
    printf("%ld\n", clock_read_ns(CLOCK_MONOTONIC) - start_ns);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return first_task();
    while (loop->name && strcmp(loop->name, argv[1]) != 0)
        loop++;
    const long threads = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    if (!loop->name || threads < 1 || threads > MAX_THREADS)
        return 2;

    tasks = strtol(argv[2], NULL, 10);
    length_ns = argc > 4 ? strtol(argv[4], NULL, 10) : 0;
    domain = __itt_domain_create("bench");
    for (int i = 0; i < NAMES; i++) {
        char name[32];
        snprintf(name, sizeof name, "task %d", i);
        names[i] = __itt_string_handle_create(name);
    }

    static pthread_t others[MAX_THREADS];
    static int64_t elapsed_ns[MAX_THREADS];
    pthread_barrier_init(&warmed_up, NULL, (unsigned)threads);
    for (long i = 1; i < threads; i++)
        pthread_create(&others[i], NULL, run, &elapsed_ns[i]);
    run(&elapsed_ns[0]);
    for (long i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    printf("%f %f\n", (double)elapsed_ns[0] / (double)tasks,
           (double)(clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - process_start_ns) /
               (double)(tasks * threads));
    return 0;
}
