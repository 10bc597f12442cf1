/* `unmarked SCENE`: processes and threads that make no ITT call, or make their first one late. */
#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "scene.h"

#define BURN(name, ms)   \
    STEP void name(void) \
    {                    \
        FOR_CPU_MS(ms)   \
        SPIN(20000);     \
    }

BURN(crunch, 300)
BURN(before_marks, 200)
BURN(after_marks, 200)

STEP void *run_cruncher(void *unused)
{
    pthread_setname_np(pthread_self(), "cruncher");
    crunch();
    return unused;
}

STEP void await_line(const char *reply)
{
    puts(reply);
    fflush(stdout);
    for (int letter = 0; letter != '\n' && letter != EOF;)
        letter = getchar();
}

static void mark_work(void)
{
    __itt_domain *const domain = __itt_domain_create("d");
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("work"));
    after_marks();
    __itt_task_end(domain);
}

STEP void *run_latecomer(void *unused)
{
    pthread_setname_np(pthread_self(), "latecomer");
    before_marks();
    await_line("unmarked");
    mark_work();
    await_line("marked");
    return unused;
}

STEP void *outlive_main(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    await_line("alone");
    _exit(0);
}

static void *run_briefly(void *unused)
{
    FOR_CPU_MS(2)
    SPIN(2000);
    return unused;
}

static volatile sig_atomic_t signals_handled;

static void count_signal(int number)
{
    (void)number;
    signals_handled++;
}

STEP void handle_event(void)
{
    SPIN(20000);
}

/* Waits and computes in turn until its input ends. No signal comes while it waits. */
STEP void serve_events(void)
{
    const int set = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    long failures = 0, raised = 0;
    epoll_ctl(set, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    signal(SIGUSR1, count_signal);
    puts("ready");
    fflush(stdout);
    for (int ready = 0; ready <= 0; failures += ready < 0) {
        for (const long until_us = cpu_us() + 100 + random() % 1000; cpu_us() < until_us;
             raised++) {
            handle_event();
            raise(SIGUSR1);
        }
        ready = epoll_wait(set, &event, 1, 1);
    }
    printf("%ld failures, %ld signals lost\n", failures, raised - signals_handled);
}

static int there[2], back[2];

static void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return unused;
}

STEP void larger_part(void)
{
    SPIN(30000);
}

STEP void smaller_part(void)
{
    SPIN(10000);
}

/* Switches some ten thousand times a second. Prints the CPU time of the larger part, in ms. */
STEP void converse(void)
{
    char byte = 0;
    long larger_us = 0;
    if (pipe(there) || pipe(back))
        abort();
    start(echo, NULL);
    FOR_CPU_MS(1500)
    {
        const long start_us = cpu_us();
        larger_part();
        larger_us += cpu_us() - start_us;
        smaller_part();
        for (int turn = 0; turn < 4; turn++)
            if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
                abort();
    }
    printf("%ld\n", larger_us / 1000);
}

int main(int count, char **arguments)
{
    const char *const scene = count > 1 ? arguments[1] : "";
    if (strcmp(scene, "crunch") == 0) {
        pthread_join(start(run_cruncher, NULL), NULL);
    } else if (strcmp(scene, "beside_marks") == 0) {
        const pthread_t cruncher = start(run_cruncher, NULL);
        mark_work();
        pthread_join(cruncher, NULL);
    } else if (strcmp(scene, "late") == 0) {
        await_line("started");
        pthread_join(start(run_latecomer, NULL), NULL);
    } else if (strcmp(scene, "main_ends") == 0) {
        start(outlive_main, (void *)pthread_self());
        pthread_exit(NULL);
    } else if (strcmp(scene, "marks_then_exec") == 0) {
        mark_work();
        execl(arguments[0], arguments[0], "crunch", NULL);
    } else if (strcmp(scene, "brief_threads") == 0) {
        for (int i = 0; i < 400; i++)
            pthread_join(start(run_briefly, NULL), NULL);
    } else if (strcmp(scene, "events") == 0) {
        serve_events();
    } else if (strcmp(scene, "converse") == 0) {
        converse();
    }
    return 0;
}
