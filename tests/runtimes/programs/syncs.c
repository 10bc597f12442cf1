/* Locks whose waits are known in advance. Usage: syncs SCENE [FORM], where FORM names the calls. */
#include <ittnotify.h>
#ifdef HAVE_OLDER_CALLS
#include <legacy/ittnotify.h>
#endif
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../programs/scheduler.h"

enum { ROUNDS = 10, HOLD_US = 3000, MANY = 2000000, BUCKETS = 10000 };

static const char *form = "sync";
static __itt_domain *domain;
static char table_lock, other_lock, objects[MANY];
static sem_t held, prepared, released, finished;

static bool is_form(const char *name)
{
    return strcmp(form, name) == 0;
}

#ifdef HAVE_OLDER_CALLS
#define OLDER(call) call
#else
#define OLDER(call) abort()
#endif

/* "twice" is how OpenMP announces a critical section. */
#define ANNOUNCE(what)                              \
    static void what(void *lock)                    \
    {                                               \
        if (is_form("sync") || is_form("twice")) {  \
            __itt_sync_##what(lock);                \
        }                                           \
        if (is_form("fsync") || is_form("twice")) { \
            __itt_fsync_##what(lock);               \
        }                                           \
        if (is_form("older")) {                     \
            OLDER(__itt_notify_sync_##what(lock));  \
        }                                           \
    }
ANNOUNCE(prepare)
ANNOUNCE(cancel)
ANNOUNCE(acquired)
ANNOUNCE(releasing)

static void create(void *lock, const char *name)
{
    if (is_form("older")) {
        OLDER(__itt_sync_set_name(lock, "mutex", name, __itt_attr_mutex));
    } else {
        __itt_sync_create(lock, "mutex", name, __itt_attr_mutex);
    }
}

static void take(void *lock)
{
    prepare(lock);
    acquired(lock);
}

static void begin(const char *name)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

static void end(void)
{
    __itt_task_end(domain);
}

static void *query(void *unused)
{
    __itt_thread_set_name("waiter");
    for (int i = 0; i < ROUNDS; i++) {
        sem_wait(&held);
        begin("query");
        prepare(&table_lock);
        sem_post(&prepared);
        sem_wait(&released);
        acquired(&table_lock);
        releasing(&table_lock);
        end();
        sem_post(&finished);
    }
    return unused;
}

/*
 * In each round `query` waits, while `compact` holds the lock for as long as `hold` takes. It takes
 * the lock in one of its children, and releases it in another.
 */
static void contend(void (*hold)(void))
{
    pthread_t waiter;
    pthread_create(&waiter, NULL, query, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        begin("compact");
        begin("lock");
        acquired(&table_lock); /* with no prepare, so that a preemption cannot pass for a wait */
        end();
        begin("copy");
        sem_post(&held);
        sem_wait(&prepared);
        hold();
        releasing(&table_lock);
        end();
        end();
        sem_post(&released);
        sem_wait(&finished);
    }
    pthread_join(waiter, NULL);
}

static void nap(void)
{
    usleep(HOLD_US);
}

static void await_input(void)
{
    puts("holding");
    fflush(stdout);
    getchar();
}

static void contended(void)
{
    create(&table_lock, "table_lock");
    contend(nap);
}

static void hang(void)
{
    create(&table_lock, "table_lock");
    contend(await_input);
}

static void never_created(void)
{
    contend(nap);
}

static void take_slowly(const char *type)
{
    __itt_sync_create(&table_lock, type, "table_lock", __itt_attr_mutex);
    for (int i = 0; i < ROUNDS; i++) {
        prepare(&table_lock);
        nap();
        acquired(&table_lock);
        releasing(&table_lock);
    }
}

/* The nap stands for a thread that loses its CPU on the way into a lock that is free. */
static void preempted(void)
{
    take_slowly("tbb::spin_mutex");
}

static void held_elsewhere(void)
{
    take_slowly("flock");
}

static void uncontended(void)
{
    create(&table_lock, "table_lock");
    for (int i = 0; i < 1000; i++) {
        take(&table_lock);
        releasing(&table_lock);
    }
}

static void spin(long ns)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < ns);
}

/* The thread sleeps outside the lock, and gives its CPU to a rival on the way in. */
static void loses_cpu(void)
{
    start_rivals(1);
    create(&table_lock, "table_lock");
    for (int i = 0; i < 2 * ROUNDS; i++) {
        void *const lock = i % 2 ? &table_lock : &other_lock;
        nap();
        prepare(lock);
        for (int turn = 0; turn < 3; turn++)
            sched_yield();
        acquired(lock);
        releasing(lock);
    }
}

static void spins(void)
{
    create(&table_lock, "table_lock");
    prepare(&table_lock);
    spin(HOLD_US * 1000L);
    acquired(&table_lock);
    releasing(&table_lock);
}

static void *produce(void *queue)
{
    releasing(queue);
    return NULL;
}

static void hand_overs(void)
{
    create(&other_lock, "queue");
    for (int i = 0; i < ROUNDS; i++) {
        pthread_t producer;
        pthread_create(&producer, NULL, produce, &other_lock);
        pthread_join(producer, NULL);
        acquired(&other_lock);
        releasing(&objects[i]);
        acquired(&objects[i]);
        nap();
    }
    prepare(&objects[0]);
    nap();
}

static void recursive(void)
{
    create(&table_lock, "table_lock");
    acquired(&table_lock);
    take(&table_lock);
    releasing(&table_lock);
    nap();
    releasing(&table_lock);
}

static void timed_out(void)
{
    create(&table_lock, "table_lock");
    prepare(&table_lock);
    nap();
    cancel(&table_lock);
}

static void paused(void)
{
    __itt_pause();
    contended();
    __itt_resume();
    contend(nap);
}

static void forked(void)
{
    create(&table_lock, "table_lock");
    if (fork() == 0) {
        contend(nap);
        _exit(0);
    }
    wait(NULL);
}

/* None of them is ever destroyed, as with oneTBB's. */
static void millions(void)
{
    create(&table_lock, NULL);
    __itt_sync_rename(&table_lock, "table_lock");
    for (int i = 0; i < MANY; i++) {
        create(&objects[i], i % 2 ? "bucket" : NULL);
        take(&objects[i]);
        releasing(&objects[i]);
    }
    contend(nap);
}

/* A release between the prepare and the acquire makes each of these a wait. */
static void wait_for_buckets(char *first, int count)
{
    for (char *bucket = first; bucket < first + count; bucket++) {
        create(bucket, "bucket");
        acquired(bucket);
        releasing(bucket);
        prepare(bucket);
        releasing(bucket);
        acquired(bucket);
        releasing(bucket);
    }
}

static void many_buckets(void)
{
    wait_for_buckets(objects, BUCKETS);
    create(&table_lock, "table_lock");
    wait_for_buckets(objects + BUCKETS, BUCKETS);
    contend(nap);
}

static void unique_names(void)
{
    for (int i = 0; i < 70000; i++) {
        char name[32];
        snprintf(name, sizeof name, "connection %d", i);
        create(&other_lock, name);
        take(&other_lock);
        releasing(&other_lock);
        __itt_sync_destroy(&other_lock);
    }
    begin("afterwards");
    end();
}

/* Declares a flow graph as oneTBB does. Each of its nodes gets a name of its own. */
static void many_nodes(void)
{
    __itt_domain *const flow = __itt_domain_create("tbb.flow");
    const __itt_id graph = __itt_id_make(&table_lock, 0);
    __itt_task_group(flow, graph, __itt_null, __itt_string_handle_create("graph"));
    for (int i = 0; i < 5000; i++)
        __itt_task_group(flow, __itt_id_make(&objects[i], 0), graph,
                         __itt_string_handle_create("function_node"));
    begin("afterwards");
    end();
}

static void deep(void)
{
    for (int i = 0; i < 2 * ROUNDS; i++) {
        create(&objects[i], "stripe");
        take(&objects[i]);
    }
    contended();
    for (int i = 0; i < 2 * ROUNDS; i++)
        releasing(&objects[i]);
}

static void slots(void)
{
    begin("loads the collector");
    end();
    printf("%d\n", !!__itt_sync_prepare_ptr + !!__itt_sync_cancel_ptr + !!__itt_sync_acquired_ptr +
                       !!__itt_sync_releasing_ptr + !!__itt_fsync_prepare_ptr +
                       !!__itt_fsync_acquired_ptr + !!__itt_sync_destroy_ptr);
}

static void for_other_tools(void)
{
    for (int i = 0; i < ROUNDS; i++)
        if (__itt_heap_function_create("pool", "app"))
            abort();
    create(&table_lock, "table_lock");
}

int main(int argc, char **argv)
{
#define SCENE(function)     \
    {                       \
#function, function \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        SCENE(contended),    SCENE(hang),           SCENE(never_created), SCENE(uncontended),
        SCENE(preempted),    SCENE(held_elsewhere), SCENE(hand_overs),    SCENE(recursive),
        SCENE(timed_out),    SCENE(paused),         SCENE(forked),        SCENE(millions),
        SCENE(unique_names), SCENE(deep),           SCENE(slots),         SCENE(for_other_tools),
        SCENE(many_buckets), SCENE(loses_cpu),      SCENE(spins),         SCENE(many_nodes)};

    sem_init(&held, 0, 0);
    sem_init(&prepared, 0, 0);
    sem_init(&released, 0, 0);
    sem_init(&finished, 0, 0);
    domain = __itt_domain_create("db");
    form = argc > 2 ? argv[2] : form;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
