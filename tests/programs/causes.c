/* `causes NAME` runs tasks that are slow for one planted reason each. */
#include <fcntl.h>
#include <inttypes.h>
#include <ittnotify.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "programs/scheduler.h"
#include "segment/ticks.h"

enum { US = 1000, MS = 1000000, PAGES = 4000, RIVALS = 3 };

static __itt_domain *domain;
static int schedstat_fd; /* of the main thread */

/* What the program measured itself for the tasks of one name. */
struct measured {
    const char *name;
    int64_t cpu_ns, blocked_ns;
};

static void begin(const char *name)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

static void end(void)
{
    __itt_task_end(domain);
}

/* Uses this much CPU time, however long that takes. */
static void compute(int64_t ns)
{
    for (const int64_t until = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
         clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < until;)
        continue;
}

static void nap(int64_t ns)
{
    nanosleep(&(struct timespec){.tv_nsec = ns}, NULL);
}

static void task(const char *name, void (*work)(int64_t), int64_t amount)
{
    begin(name);
    work(amount);
    end();
}

static void measured_task(struct measured *sums, void (*work)(int64_t), int64_t amount)
{
    begin(sums->name);
    const int64_t start_ns = unqueued_ns(schedstat_fd);
    const int64_t cpu_before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    work(amount);
    const int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    sums->cpu_ns += cpu_ns;
    sums->blocked_ns += unqueued_ns(schedstat_fd) - start_ns - cpu_ns;
    end();
}

static void print_measured(const struct measured pair[2])
{
    for (int i = 0; i < 2; i++)
        printf("%s\"%s\": {\"cpu_ns\": %" PRId64 ", \"blocked_ns\": %" PRId64 "}", i ? ", " : "{",
               pair[i].name, pair[i].cpu_ns, pair[i].blocked_ns);
    puts("}");
}

static void mixed(void)
{
    struct measured sums[] = {{.name = "compute"}, {.name = "sleep"}};
    for (int i = 0; i < 10; i++) {
        begin("request");
        measured_task(&sums[0], compute, 5L * MS);
        measured_task(&sums[1], nap, 5L * MS);
        end();
    }
    print_measured(sums);
}

static void rare_stall(void)
{
    for (int i = 1; i <= 1000000; i++) {
        begin("innocent");
        end();
        begin("guilty");
        if (i % 250000 == 0)
            nap(20L * MS);
        end();
        begin("brief");
        if (i == 777777)
            nap(200L * US);
        end();
    }
}

static void short_naps(void)
{
    prctl(PR_SET_TIMERSLACK, 1);
    begin("all");
    for (int i = 0; i < 6000; i++) {
        task("nap", nap, 60L * US);
        task("compute", compute, 30L * US);
        if (i % 10 == 0)
            task("compute long", compute, 300L * US);
    }
    end();
}

/*
 * The child makes no system call. So when its time slice is over, the kernel's first chance to
 * switch threads is the system call that the collector makes at the child's end.
 */
static void empty_parent(void)
{
    start_rivals(1);
    for (int i = 0; i < 1000; i++) {
        begin("parent");
        begin("child");
        for (const int64_t until = clock_read_ns(CLOCK_MONOTONIC) + 400L * US;
             clock_read_ns(CLOCK_MONOTONIC) < until;)
            continue;
        end();
        end();
    }
}

/* Yields until it has waited well over twice as long as it ran, whatever the scheduler prefers. */
static void compute_starved(int64_t ns)
{
    const int64_t until_ns = run_queue_ns(schedstat_fd) + ns * 5 / 2;
    compute(ns);
    while (run_queue_ns(schedstat_fd) < until_ns)
        sched_yield();
}

static void compute_starved_and_sleep(int64_t ns)
{
    compute_starved(ns);
    nap(25L * MS);
}

static void starved(void)
{
    struct measured sums[] = {{.name = "victim"}, {.name = "both"}};
    start_rivals(RIVALS);
    for (int i = 0; i < 4; i++) {
        measured_task(&sums[0], compute_starved, 15L * MS);
        measured_task(&sums[1], compute_starved_and_sleep, 15L * MS);
    }
    print_measured(sums);
}

/* AddressSanitizer would fault pages of its own. */
static __attribute__((no_sanitize_address)) void touch(int64_t pages)
{
    const size_t page = (size_t)getpagesize(), size = (size_t)pages * page;
    char *const memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
    munmap(memory, size);
}

static void faults(void)
{
    begin("all");
    task("touch", touch, PAGES);
    task("compute", compute, 5L * MS);
    end();
}

static void small_faults(void)
{
    for (int i = 0; i < 100 * PAGES; i++) {
        task("touch", touch, 1);
        task("compute", compute, US);
    }
}

static void *spin(void *unused)
{
    __itt_thread_set_name("spinner");
    begin("spin");
    touch(PAGES);
    return spin_forever(unused);
}

/* Leaves a spin and a hang open, until its input ends. */
static void stays_open(void)
{
    pthread_create(&(pthread_t){0}, NULL, spin, NULL);
    begin("outer");
    task("compute", compute, 20L * MS);
    begin("hang");
    puts("ready");
    fflush(stdout);
    getchar();
}

static void *leave_open(void *unused)
{
    task("ended", nap, MS);
    begin("left open");
    nap(MS);
    return unused;
}

/* Starts more threads than keep their own rows after they exit, so that slots are reused. */
static void many_threads(void)
{
    for (int i = 0; i < 100; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, leave_open, NULL);
        pthread_join(thread, NULL);
    }
}

/* Floods until a line of input comes, says how many requests each tenant made, and waits. */
static void tenants(void)
{
    static const char *const names[] = {"acme", "globex", "initech", "umbrella corporation"};
    __itt_string_handle *const key = __itt_string_handle_create("tenant");
    enum { BATCH = 10000 };
    long each = 0;
    for (; !poll(&(struct pollfd){.events = POLLIN}, 1, 0); each += BATCH) {
        for (int i = 0; i < 4 * BATCH; i++) {
            begin("request");
            __itt_metadata_str_add(domain, __itt_null, key, names[i % 4], 0);
            end();
        }
        if (each == BATCH)
            dprintf(STDOUT_FILENO, "ready\n");
    }
    dprintf(STDOUT_FILENO, "%ld\n", each);
    while (getchar() != EOF)
        continue;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } causes[] = {{"mixed", mixed},           {"rare_stall", rare_stall},
                  {"short_naps", short_naps}, {"starved", starved},
                  {"faults", faults},         {"small_faults", small_faults},
                  {"stays_open", stays_open}, {"many_threads", many_threads},
                  {"tenants", tenants},       {"empty_parent", empty_parent}};

    domain = __itt_domain_create("causes");
    schedstat_fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    for (size_t i = 0; argc == 2 && i < sizeof causes / sizeof *causes; i++) {
        if (strcmp(argv[1], causes[i].name) == 0) {
            causes[i].run();
            return 0;
        }
    }
    return 2;
}
