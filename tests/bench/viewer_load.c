/* `viewer_load LOAD COUNT` gives the viewer, its reports or its launcher something to do. */
#include <ittnotify.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "segment/ticks.h"

enum {
    SHORT_PATHS = 5,
    SHORT_TASKS = 20,
    FAN_OUT = 100,
    MAX_PLAYERS = 64,
    STACK_BYTES = 128 << 10
};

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

/* Each player reads from its own pipe, and writes to the next player's. */
struct player {
    int pipe[2];
    const struct player *next;
};

static void *play(void *argument)
{
    const struct player *const player = argument;
    begin("player", player->pipe[0]);
    char ball;
    while (read(player->pipe[0], &ball, 1) == 1 && write(player->next->pipe[1], &ball, 1) == 1)
        continue;
    exit(EXIT_FAILURE);
}

/* The threads take turns on one CPU, so that each turn is a context switch. */
static void ping_pong(long threads)
{
    static struct player players[MAX_PLAYERS];
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    domain = __itt_domain_create("bench");
    if (threads > MAX_PLAYERS || sched_setaffinity(0, sizeof one, &one) != 0)
        exit(EXIT_FAILURE);
    for (long i = 0; i < threads; i++) {
        pthread_t thread;
        players[i].next = &players[(i + 1) % threads];
        if (pipe(players[i].pipe) != 0 || (i && pthread_create(&thread, NULL, play, &players[i])))
            exit(EXIT_FAILURE);
    }
    if (write(players->pipe[1], "", 1) == 1)
        play(players);
}

int main(int argc, char **argv)
{
    static const struct load {
        const char *name;
        void (*run)(long count);
    } loads[] = {{"one_by_one", one_by_one}, {"churn", churn},         {"open", open_tasks},
                 {"paths", many_paths},      {"ping_pong", ping_pong}, {0}};
    const long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    for (const struct load *load = loads; count > 0 && load->name; load++) {
        if (strcmp(load->name, argv[1]) == 0) {
            load->run(count);
            return EXIT_SUCCESS;
        }
    }
    return 2;
}
