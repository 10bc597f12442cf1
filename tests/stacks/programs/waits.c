/* Threads that wait for ever, each named for what it waits for. With an argument, a deadlock. */
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "scene.h"

struct lock {
    const char *name;
    int type, protocol, robustness;
    pthread_mutex_t mutex;
};

static struct lock locks[] = {
    {.name = "plain"},
    {"recursive", .type = PTHREAD_MUTEX_RECURSIVE},
    {"checking", .type = PTHREAD_MUTEX_ERRORCHECK},
    {"adaptive", .type = PTHREAD_MUTEX_ADAPTIVE_NP},
    {"inheriting", .protocol = PTHREAD_PRIO_INHERIT},
    {"robust", .robustness = PTHREAD_MUTEX_ROBUST},
    {.name = "timed"},
};

static STEP void *wait_for_lock(void *argument)
{
    struct lock *const lock = argument;
    __itt_thread_set_name(lock->name);
    ITT_TASK("wait");
    if (strcmp(lock->name, "timed") == 0)
        pthread_mutex_timedlock(&lock->mutex, &(struct timespec){.tv_sec = time(NULL) + 3600});
    else
        pthread_mutex_lock(&lock->mutex);
    return NULL;
}

static void *wait_for_condition(void *unused)
{
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    __itt_thread_set_name("condition");
    pthread_mutex_lock(&mutex);
    for (;;)
        pthread_cond_wait(&condition, &mutex);
    return unused;
}

static void *wait_for_semaphore(void *unused)
{
    static sem_t semaphore;
    __itt_thread_set_name("semaphore");
    sem_init(&semaphore, 0, 0);
    sem_wait(&semaphore);
    return unused;
}

/* It waits for the value 2, and a thread's id lies where a mutex has its holder. */
static void *wait_for_lookalike(void *unused)
{
    static _Alignas(8) int words[16];
    __itt_thread_set_name("lookalike");
    words[0] = 2;
    words[2] = getpid();
    syscall(SYS_futex, words, FUTEX_WAIT_PRIVATE, 2, NULL);
    return unused;
}

static _Atomic int is_busy;

static STEP void *keep_busy(void *unused)
{
    __itt_thread_set_name("busy");
    is_busy = 1;
    for (;;)
        SPIN(1000000);
    return unused;
}

static void hold(struct lock *lock)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, lock->type);
    pthread_mutexattr_setprotocol(&attributes, lock->protocol);
    pthread_mutexattr_setrobust(&attributes, lock->robustness);
    pthread_mutex_init(&lock->mutex, &attributes);
    pthread_mutex_lock(&lock->mutex);
}

static pthread_barrier_t both_hold;

static void *take_both(void *argument)
{
    struct lock *const own = argument;
    hold(own);
    pthread_barrier_wait(&both_hold);
    return wait_for_lock(own == locks ? own + 1 : locks);
}

int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "hidden") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    __itt_thread_set_name("main");
    ITT_TASK("hold");
    if (count > 1) {
        pthread_barrier_init(&both_hold, NULL, 2);
        start(take_both, &locks[0]);
        start(take_both, &locks[1]);
        stay_until_end_of_input();
    }
    for (size_t i = 0; i < sizeof locks / sizeof *locks; i++) {
        hold(&locks[i]);
        start(wait_for_lock, &locks[i]);
    }
    start(wait_for_condition, NULL);
    start(wait_for_semaphore, NULL);
    start(wait_for_lookalike, NULL);
    start(keep_busy, NULL);
    while (!is_busy)
        usleep(100);
    stay_until_end_of_input();
}
