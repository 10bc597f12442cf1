/*
 * `truth SEED alone|rival` runs random tasks on short threads and in forked children. It measures
 * each one itself, and prints the sums for each path as JSON.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <ittnotify.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "programs/scheduler.h"
#include "segment/ticks.h"

enum { US = 1000, MS = 1000000, ROUNDS = 6, TASKS_PER_ROUND = 60, MAX_DEPTH = 2, TENANTS = 3 };
enum action { COMPUTE, NAP, SLEEP, MIXED, REQUEST, ACTIONS };

static const char *const names[ACTIONS] = {"compute", "nap", "sleep", "mixed", "request"};

struct sums {
    _Atomic int64_t count, total_ns, cpu_ns, blocked_ns, tenants[TENANTS];
};

/* Only requests have children, so a depth and an action make a path. Forked processes share the
 * sums. */
static struct sums (*sums)[ACTIONS];
static __itt_domain *domain;

/* One thread's state. */
struct worker {
    unsigned seed;
    int schedstat_fd;
    int64_t blocked_ns;
};

static int64_t random_below(struct worker *worker, int64_t bound)
{
    return rand_r(&worker->seed) % bound;
}

/* Each of the first `octaves` doublings of `min_ns` is as likely as the next. */
static int64_t random_ns(struct worker *worker, int64_t min_ns, int octaves)
{
    const int64_t floor_ns = min_ns << random_below(worker, octaves);
    return floor_ns + random_below(worker, floor_ns);
}

static void compute(int64_t ns)
{
    for (const int64_t until = clock_read_ns(CLOCK_MONOTONIC) + ns;
         clock_read_ns(CLOCK_MONOTONIC) < until;)
        continue;
}

static void sleep_for(struct worker *worker, int64_t ns)
{
    const int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID),
                  start_ns = unqueued_ns(worker->schedstat_fd);
    nanosleep(&(struct timespec){.tv_nsec = ns}, NULL);
    worker->blocked_ns += unqueued_ns(worker->schedstat_fd) - start_ns;
    worker->blocked_ns -= clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
}

static void run_task(struct worker *worker, int depth);

static void act(struct worker *worker, enum action action, int depth)
{
    if (action == COMPUTE || action == MIXED)
        compute(random_ns(worker, 50L * US, 6));
    if (action == NAP)
        sleep_for(worker, random_ns(worker, 20L * US, 5));
    if (action == MIXED)
        sleep_for(worker, random_ns(worker, 20L * US, 7));
    if (action == SLEEP)
        sleep_for(worker, random_ns(worker, 625L * US, random_below(worker, 8) ? 1 : 5));
    for (int64_t left = action == REQUEST ? 1 + random_below(worker, 5) : 0; left > 0; left--)
        run_task(worker, depth + 1);
}

static void begin(const char *name)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

static void run_task(struct worker *worker, int depth)
{
    const enum action action =
        (enum action)random_below(worker, depth + 1 < MAX_DEPTH ? ACTIONS : REQUEST);
    const int64_t tenant = random_below(worker, TENANTS), blocked_ns = worker->blocked_ns;
    struct sums *const sum = &sums[depth][action];

    begin(names[action]);
    const int64_t start_ns = clock_read_ns(CLOCK_MONOTONIC);
    const int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    __itt_metadata_str_add(domain, __itt_null, __itt_string_handle_create("tenant"),
                           (const char[]){(char)('0' + tenant), '\0'}, 0);
    act(worker, action, depth);
    sum->cpu_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    sum->total_ns += clock_read_ns(CLOCK_MONOTONIC) - start_ns;
    __itt_task_end(domain);

    sum->blocked_ns += worker->blocked_ns - blocked_ns;
    sum->tenants[tenant]++;
    sum->count++;
}

static void *run_round(void *seed)
{
    struct worker worker = {*(const unsigned *)seed,
                            open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC), 0};
    for (int i = 0; i < TASKS_PER_ROUND; i++)
        run_task(&worker, 0);
    close(worker.schedstat_fd);
    return NULL;
}

/* The child leaves the task that it was forked in, as a real one does on its way out. */
static void run_in_child(unsigned seed)
{
    begin("fork");
    const pid_t child = fork();
    if (child == 0)
        run_round(&seed);
    __itt_task_end(domain);
    if (child == 0)
        _exit(0);
}

static void print_sums(void)
{
    printf("{\"forks\": %d, \"rows\": [", ROUNDS);
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
        for (int action = 0; action < (depth + 1 < MAX_DEPTH ? ACTIONS : REQUEST); action++) {
            const struct sums *const sum = &sums[depth][action];
            printf("%s{\"path\": \"%s%s\", \"count\": %" PRId64 ", \"total_ns\": %" PRId64
                   ", \"cpu_ns\": %" PRId64 ", \"ready_ns\": %" PRId64 ", \"blocked_ns\": %" PRId64
                   ", \"tenants\": [%" PRId64 ", %" PRId64 ", %" PRId64 "]}\n",
                   depth || action ? "," : "", depth ? "request/" : "", names[action], sum->count,
                   sum->total_ns, sum->cpu_ns, sum->total_ns - sum->cpu_ns - sum->blocked_ns,
                   sum->blocked_ns, sum->tenants[0], sum->tenants[1], sum->tenants[2]);
        }
    }
    puts("]}");
}

int main(int argc, char **argv)
{
    sums = mmap(NULL, MAX_DEPTH * sizeof *sums, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                -1, 0);
    if (argc != 3 || sums == MAP_FAILED)
        return 2;
    domain = __itt_domain_create("truth");
    if (strcmp(argv[2], "rival") == 0)
        start_rivals(1);

    /* In each round a thread and a child run at once, and the main thread joins in at random. */
    unsigned seed = (unsigned)strtoul(argv[1], NULL, 10);

    for (int round = 0; round < ROUNDS; round++) {
        unsigned seeds[] = {(unsigned)rand_r(&seed), (unsigned)rand_r(&seed),
                            (unsigned)rand_r(&seed)};
        pthread_t thread;
        run_in_child(seeds[0]);
        pthread_create(&thread, NULL, run_round, &seeds[1]);
        if (seeds[2] % 2)
            run_round(&seeds[2]);
        pthread_join(thread, NULL);
        wait(NULL);
    }
    print_sums();
    return 0;
}
