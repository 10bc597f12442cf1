/* `causes NAME` runs tasks that are slow for one planted reason each. */
#include <ittnotify.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "segment/ticks.h"

enum { US = 1000, MS = 1000000, PAGES = 4000, RIVALS = 3 };

static __itt_domain *domain;

static void begin(const char *name)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

static void end(void)
{
    __itt_task_end(domain);
}

/* Uses so much CPU time, however long that takes. */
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

static void mixed(void)
{
    for (int i = 0; i < 10; i++) {
        begin("request");
        task("compute", compute, 5L * MS);
        task("sleep", nap, 5L * MS);
        end();
    }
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

static void *rival(void *unused)
{
    for (volatile int forever = 1; forever;)
        continue;
    return unused;
}

static void start_rivals(int count)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    for (int i = 0; i < count; i++)
        pthread_create(&(pthread_t){0}, NULL, rival, NULL);
}

/* The child makes no system call, so the collector's reading is the kernel's first chance. */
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

static void starved(void)
{
    start_rivals(RIVALS);
    for (int i = 0; i < 4; i++) {
        task("victim", compute, 15L * MS);
        begin("both");
        compute(15L * MS);
        nap(25L * MS);
        end();
    }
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
    return rival(unused);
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

/* More threads than keep a row, so that their slots are used again. */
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
    for (size_t i = 0; argc == 2 && i < sizeof causes / sizeof *causes; i++) {
        if (strcmp(argv[1], causes[i].name) == 0) {
            causes[i].run();
            return 0;
        }
    }
    return 2;
}
