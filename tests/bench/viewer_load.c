/* `viewer_load LOAD COUNT` gives the viewer, its reports or its launcher something to do. */
#include <ittnotify.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "segment/ticks.h"

enum { SHORT_PATHS = 5, SHORT_TASKS = 20, FAN_OUT = 100, STACK_BYTES = 128 << 10 };

static __itt_domain *domain;
static pthread_barrier_t all_open;

static void begin(const char *word, long number)
{
    char name[32];
    snprintf(name, sizeof name, "%s %ld", word, number);
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

/* Each process is only forked, which is the cheapest way to make one. */
static void run_short_process(void)
{
    if (!domain)
        domain = __itt_domain_create("bench");
    const pid_t child = fork();
    if (child == 0) {
        for (long i = 0; i < SHORT_TASKS; i++) {
            begin("step", i % SHORT_PATHS);
            __itt_task_end(domain);
        }
        exit(EXIT_SUCCESS);
    }
    if (child < 0 || waitpid(child, NULL, 0) < 0)
        exit(EXIT_FAILURE);
}

static void one_by_one(long processes)
{
    while (processes-- > 0)
        run_short_process();
}

/* The process ends with the launcher that started it. */
static void churn(long each_second)
{
    const pid_t launcher = getppid();
    for (int64_t due_ns = clock_read_ns(CLOCK_MONOTONIC); getppid() == launcher;) {
        run_short_process();
        due_ns += NS_PER_SECOND / each_second;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){due_ns / NS_PER_SECOND, due_ns % NS_PER_SECOND}, NULL);
    }
}

static void *stay_open(void *unused)
{
    begin("request", gettid());
    pthread_barrier_wait(&all_open);
    pause();
    return unused;
}

/* Prints a line once each thread is in a task of its own name, and waits to be killed. */
static void open_tasks(long threads)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    pthread_barrier_init(&all_open, NULL, (unsigned)threads + 1);
    domain = __itt_domain_create("bench");
    for (pthread_t thread; threads-- > 0;)
        if (pthread_create(&thread, &small, stay_open, NULL) != 0)
            exit(EXIT_FAILURE);
    pthread_barrier_wait(&all_open);
    puts("open");
    fflush(stdout);
    pause();
}

static void many_paths(long paths)
{
    domain = __itt_domain_create("bench");
    for (long outer = 0; outer < paths / FAN_OUT; outer++) {
        begin("outer", outer);
        for (long inner = 1; inner < FAN_OUT; inner++) {
            begin("inner", inner);
            __itt_task_end(domain);
        }
        __itt_task_end(domain);
    }
}

int main(int argc, char **argv)
{
    static const struct load {
        const char *name;
        void (*run)(long count);
    } loads[] = {{"one_by_one", one_by_one},
                 {"churn", churn},
                 {"open", open_tasks},
                 {"paths", many_paths},
                 {0}};
    const long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    for (const struct load *load = loads; count > 0 && load->name; load++) {
        if (strcmp(load->name, argv[1]) == 0) {
            load->run(count);
            return EXIT_SUCCESS;
        }
    }
    return 2;
}
