/* Makes processes and threads in ways that are hard to follow: offspring SCENE [NUMBER]. */
#include <ittnotify.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long number;
static char **arguments;

static void task(const char *name)
{
    const __itt_domain *const domain = __itt_domain_create("d");
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
    __itt_task_end(domain);
}

/* Says "ready", and returns at the end of its input. */
static void wait_for_test(void)
{
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
}

static void one_by_one(void)
{
    for (long i = 0; i < number; i++) {
        if (fork() == 0) {
            task("child");
            _exit(0);
        }
        wait(NULL);
    }
}

static void together(void)
{
    int started[2], released[2];
    char byte = 0;
    if (pipe(started) != 0 || pipe(released) != 0)
        abort();
    for (long i = 0; i < number; i++) {
        if (fork() == 0) {
            close(released[1]);
            task("child");
            _exit(write(started[1], &byte, 1) != 1 || read(released[0], &byte, 1) != 0);
        }
        if (read(started[0], &byte, 1) != 1)
            abort();
    }
    wait_for_test();
    close(released[1]);
    while (wait(NULL) > 0)
        continue;
}

/* The daemon makes its first call only when a file named "go" appears. */
static void daemonize(void)
{
    task("start");
    if (daemon(1, 0) != 0)
        abort();
    for (int tries = 0; access("go", F_OK) != 0 && tries < 3000; tries++)
        usleep(10000);
    for (int i = 0; i < 100; i++)
        task("serve");
}

static void jailed(void)
{
    task("outside");
    if (chroot(".") != 0)
        abort();
    one_by_one();
    wait_for_test();
}

static void *compute(void *unused)
{
    struct timespec used = {0};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < number)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return unused;
}

/* Computes for NUMBER ms before its first call, and as long after it on a thread with no calls. */
static void hog(void)
{
    pthread_t thread;
    compute(NULL);
    task("start");
    pthread_create(&thread, NULL, compute, NULL);
    pthread_join(thread, NULL);
    wait_for_test();
}

static void retitled(void)
{
    memset(arguments[0], 0, (size_t)(strchr(arguments[1], '\0') - arguments[0]));
    memcpy(arguments[0], "kv", sizeof "kv");
    task("start");
    wait_for_test();
}

static void undumpable(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    task("start");
    wait_for_test();
}

static pthread_mutex_t mutexes[] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both_hold_one;

static void *lock_both(void *first)
{
    __itt_task_begin(__itt_domain_create("d"), __itt_null, __itt_null,
                     __itt_string_handle_create("transfer"));
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&mutexes[first == mutexes]);
    return NULL;
}

static void deadlock(void)
{
    pthread_t threads[2];
    pthread_barrier_init(&both_hold_one, NULL, 3);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, lock_both, &mutexes[i]);
    pthread_barrier_wait(&both_hold_one);
    wait_for_test();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"one_by_one", one_by_one},
                  {"together", together},
                  {"daemonize", daemonize},
                  {"jailed", jailed},
                  {"hog", hog},
                  {"deadlock", deadlock},
                  {"retitled", retitled},
                  {"undumpable", undumpable}};
    arguments = argv;
    number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
