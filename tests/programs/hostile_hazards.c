/* Scenarios that take away the collector's resources, or call it from signal handlers and forks. */
#include <fcntl.h>
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "programs/hostile.h"

enum { NOBODY = 65534, ENOUGH_TO_GROW = 3000 };

static atomic_bool stopping;

static void wait_for_success(pid_t child)
{
    int status = 1;
    while (waitpid(child, &status, 0) < 0)
        continue;
    check(status == 0, "a child");
}

static void close_descriptors(void)
{
    task("first");
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    /* If the collector still used a descriptor, it would now be this file. */
    const int fd = open("mine", O_RDWR | O_CREAT, 0600);
    named_tasks(ENOUGH_TO_GROW);
    check(fd == 3 && lseek(fd, 0, SEEK_END) == 0, "keeping my file to myself");
}

enum { MAX_DESCRIPTORS = 2048 };
static _Atomic int naps;
static _Atomic bool stop_napping;

static void *nap_in_tasks(void *unused)
{
    for (; !stop_napping; naps++) {
        begin("nap");
        usleep(200);
        end();
    }
    return unused;
}

static void await_naps(int many)
{
    for (const int wanted = naps + many; naps < wanted;)
        usleep(200);
}

static int count_descriptors(void)
{
    int many = 0;
    for (int fd = 0; fd < MAX_DESCRIPTORS; fd++)
        many += fcntl(fd, F_GETFD) >= 0;
    return many;
}

/* Puts a file of ours in place of each one of the collector's. Returns how many it replaced. */
static int replace_high_descriptors(int ours)
{
    int many = 0;
    for (int fd = 100; fd < MAX_DESCRIPTORS; fd++)
        many += fcntl(fd, F_GETFD) > 0 && dup2(ours, fd) == fd;
    return many;
}

static void lowest_descriptor(void)
{
    const int lowest = open("/dev/null", O_RDONLY), before = count_descriptors();
    task("first");
    check(count_descriptors() == before, "having no more descriptors while I have one thread");

    pthread_t napper;
    pthread_create(&napper, NULL, nap_in_tasks, NULL);
    await_naps(1);
    for (const int until = naps + 500; naps < until;) {
        close(lowest);
        check(open("/dev/null", O_RDONLY) == lowest, "getting the lowest descriptor");
    }

    int status = -1;
    if (fork() == 0)
        _exit(count_descriptors() != before);
    check(wait(&status) > 0 && status == 0, "forking a child that has only my descriptors");

    check(replace_high_descriptors(lowest) == 1, "finding the collector's descriptor");
    await_naps(5);
    stop_napping = true;
    pthread_join(napper, NULL);
    check(count_descriptors() == before + 1, "keeping mine, and no other, after the thread");
}

static void drop_privileges(void)
{
    task("first");
    check(chdir("/") == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0, "setuid");
    named_tasks(ENOUGH_TO_GROW);
}

/* Needs a limit on locked memory, which root does not have. */
static void lock_memory(void)
{
    enum { LIMIT = 8 << 20, WANTED = 3 << 20 };
    task("first");
    check(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){LIMIT, LIMIT}) == 0, "setrlimit");
    check(geteuid() != 0 || setuid(NOBODY) == 0, "setuid");
    check(mlockall(MCL_CURRENT | MCL_FUTURE) == 0, "mlockall");
    named_tasks(20000);
    check(mmap(NULL, WANTED, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED,
          "locking my own memory");
}

static void lock_all_memory(void)
{
    task("first");
    check(mlockall(MCL_CURRENT | MCL_FUTURE) == 0, "mlockall");
    named_tasks(ENOUGH_TO_GROW);
}

static void use_address_space(void)
{
    named_tasks(65000);
    check(mmap(NULL, (size_t)count << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
              MAP_FAILED,
          "using my own address space");
}

static void fill_directory(void)
{
    static const char block[4096];
    char path[PATH_MAX];
    task("first");
    snprintf(path, sizeof path, "%s/filler", getenv("ITT_TOP_DIR"));
    const int fd = open(path, O_WRONLY | O_CREAT, 0600);
    while (write(fd, block, sizeof block) > 0)
        continue;
    named_tasks(ENOUGH_TO_GROW);
    overlapped_begin("async", 1);
    overlapped_end(1);
}

static void *create_names(void *unused)
{
    for (long i = 0; !stopping; i++) {
        named_tasks(i < 5000);
        overlapped_begin("async", 1);
        overlapped_end(1);
    }
    return unused;
}

/* Every other fork skips the atfork handlers. */
static void fork_among_threads(void)
{
    const pthread_t threads[] = {start_thread(create_names, NULL),
                                 start_thread(create_names, NULL)};
    for (long i = 0; i < count; i++) {
        task("parent");
        const pid_t child = i % 2 ? fork() : _Fork();
        if (child == 0) {
            __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("child"));
            __itt_task_end(domain);
            __itt_task_begin_overlapped(domain, __itt_id_make(NULL, 1), __itt_null,
                                        __itt_string_handle_create("child's async"));
            _exit(0);
        }
        wait_for_success(child);
    }
    stopping = true;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void daemonize(void)
{
    int done[2];
    char byte;
    task("before exec");
    check(pipe(done) == 0, "pipe");
    if (fork() == 0) {
        check(daemon(0, 0) == 0, "daemon");
        task("in daemon");
        _exit(0);
    }
    close(done[1]);
    check(read(done[0], &byte, 1) == 0, "waiting for the daemon");
    execlp("script", "script", "begin d after%20exec; end d", (char *)NULL);
}

static volatile sig_atomic_t alarms, is_child;
static sigjmp_buf escape;

static void work_under_alarms(void (*handler)(int))
{
    static const struct itimerval often = {{0, 50}, {0, 50}};
    __itt_counter counter = __itt_counter_create("rounds", "hostile");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    if (!sigsetjmp(escape, 1))
        setitimer(ITIMER_REAL, &often, NULL);
    while (alarms < count) {
        task("work");
        __itt_counter_inc(counter);
        overlapped_begin("async", 1);
        overlapped_end(1);
        if (is_child)
            _exit(0);
    }
    signal(SIGALRM, SIG_IGN);
}

static void call_from_handler(int unused)
{
    (void)unused;
    alarms++;
    task("handler");
    overlapped_begin("handler's async", 1);
    overlapped_end(1);
}

static void signals(void)
{
    work_under_alarms(call_from_handler);
}

static void fork_from_handler(int unused)
{
    static volatile sig_atomic_t skipped;
    (void)unused;
    /* Forking takes longer than the timer, so the next alarm is always at the same place. */
    if (is_child || alarms >= count || ++skipped % 4)
        return;
    const pid_t child = fork();
    is_child = child == 0;
    if (child > 0)
        wait_for_success(child);
    alarms += child > 0;
}

static void signal_fork(void)
{
    task("first");
    work_under_alarms(fork_from_handler);
}

static void jump_from_handler(int unused)
{
    (void)unused;
    alarms++;
    siglongjmp(escape, 1);
}

static void *use_every_stripe(void *unused)
{
    for (unsigned long long id = 1; id < 1000; id++) {
        overlapped_begin("afterwards", id);
        overlapped_end(id);
    }
    return unused;
}

static void signal_jump(void)
{
    task("first");
    work_under_alarms(jump_from_handler);
    pthread_join(start_thread(use_every_stripe, NULL), NULL);
}

static void *begin_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    task("cancelled");
    stopping = true;
    return unused;
}

/* In a forked child, the first call opens files, which are cancellation points. */
static void cancellation(void)
{
    task("first");
    const pid_t child = fork();
    if (child == 0) {
        pthread_join(start_thread(begin_while_cancelled, NULL), NULL);
        _exit(!stopping);
    }
    wait_for_success(child);
}

/* The macros keep a null domain from the collector, but older ones do not. */
static void nulls(void)
{
    const struct __itt_top_slots *const call = &__itt_top_slot;
    call->task_begin_fn(NULL, __itt_null, __itt_null, NULL);
    call->task_begin_fn_fn(NULL, __itt_null, __itt_null, NULL);
    call->task_begin_fn_fn(domain, __itt_null, __itt_null, (void *)16);
    call->metadata_add_fn(NULL, __itt_null, NULL, __itt_metadata_u64, 5, NULL);
    call->metadata_str_add_fn(NULL, __itt_null, NULL, NULL, 5);
    call->formatted_metadata_add_fn(NULL, NULL);
    for (int i = 0; i < 4; i++)
        call->task_end_fn(NULL);
    call->task_begin_overlapped_fn(NULL, __itt_null, __itt_null, NULL);
    call->task_end_overlapped_fn(NULL, __itt_null);
    begun += 4;

    call->thread_set_name_fn(NULL);
    call->counter_inc_fn(NULL);
    call->counter_inc_v3_fn(NULL, NULL);
    call->counter_set_value_fn(call->counter_create_typed_fn(NULL, NULL, (__itt_metadata_type)99),
                               NULL);
    call->clock_domain_create_fn(NULL, NULL);
    call->clock_domain_reset_fn();
    call->event_end_fn(call->event_create_fn(NULL, -1));
    call->event_start_fn(-5);
    call->event_start_fn(INT_MAX);
    call->frame_end_v3_fn(NULL, NULL);
    check(call->domain_create_fn(NULL) && call->string_handle_create_fn(NULL),
          "getting handles for null");
}

const struct scenario hazard_scenarios[] = {{"close_descriptors", close_descriptors},
                                            {"lowest_descriptor", lowest_descriptor},
                                            {"drop_privileges", drop_privileges},
                                            {"lock_memory", lock_memory},
                                            {"lock_all_memory", lock_all_memory},
                                            {"address_space", use_address_space},
                                            {"fill_directory", fill_directory},
                                            {"forks", fork_among_threads},
                                            {"daemon", daemonize},
                                            {"signals", signals},
                                            {"signal_fork", signal_fork},
                                            {"signal_jump", signal_jump},
                                            {"cancellation", cancellation},
                                            {"nulls", nulls},
                                            {0}};
