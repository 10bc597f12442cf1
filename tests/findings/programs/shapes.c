/* Causes in the shape of the work: queues, repeats, growth and hangs. */
#include <semaphore.h>

#include "planted.h"

enum { CLIENTS = 16 };

static itt_request requests[CLIENTS];
static sem_t submitted, finished;
static _Atomic unsigned next_request;

static STEP void *run_queries(void *name)
{
    name_thread(name);
    while (sem_wait(&submitted) == 0) {
        itt_request *const request = &requests[next_request++ % CLIENTS];
        {
            ITT_TASK_OF(*request, "query");
            usleep(20000);
        }
        ITT_REQUEST_END(*request);
        ITT_REQUEST_BEGIN(*request, "request");
        sem_post(&submitted);
    }
    return NULL;
}

/* Each client sends its next request as soon as the last is answered. */
static void full_pool(void)
{
    sem_init(&submitted, 0, CLIENTS);
    for (int i = 0; i < CLIENTS; i++)
        ITT_REQUEST_BEGIN(requests[i], "request");
    start(run_queries, "db-1");
    start(run_queries, "db-2");
    sleep(2);
}

static STEP void load_user(void)
{
    ITT_TASK("load user");
    BURN_US(100);
}

static void many_parts(void)
{
    for (int page = 0; page < 60; page++) {
        ITT_TASK("page");
        for (int i = 0; i < 120; i++)
            load_user();
        ITT_TASK("decoy render");
        BURN_US(500);
    }
}

/* Keeps 10 MB for each second so far, however busy the machine is, until it has `max_mb`. */
static void keep_memory(long max_mb)
{
    const long start_us = wall_us();
    long kept_bytes = 0;
    FOR_WALL_MS(7500)
    {
        ITT_TASK("decoy request");
        for (; kept_bytes < 10 * (wall_us() - start_us) && kept_bytes < max_mb << 20;
             kept_bytes += 4000) {
            static char *volatile kept;
            kept = memset(malloc(4000), 1, 4000);
        }
        poll(NULL, 0, 20);
    }
}

static void leak(void)
{
    keep_memory(1000);
}

static void full_cache(void)
{
    keep_memory(40);
}

static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both_hold_one;

static STEP void *take_both(void *name)
{
    const bool is_writer = strcmp(name, "writer") == 0;
    name_thread(name);
    ITT_TASK(is_writer ? "store" : "load");
    pthread_mutex_lock(&mutexes[is_writer]);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&mutexes[!is_writer]);
    return NULL;
}

static STEP void *decoy_bystander(void *unused)
{
    ITT_TASK("decoy count");
    pthread_mutex_lock(&mutexes[0]);
    return unused;
}

static void deadlock(void)
{
    pthread_barrier_init(&both_hold_one, NULL, 3);
    start(take_both, "writer");
    start(take_both, "reader");
    pthread_barrier_wait(&both_hold_one);
    start(decoy_bystander, NULL);
    pause();
}

static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;

static STEP void *rebuild_index(void *unused)
{
    name_thread("indexer");
    ITT_TASK("rebuild");
    pthread_rwlock_wrlock(&index_lock);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&mutexes[0]);
    return unused;
}

static void mixed_deadlock(void)
{
    ITT_TASK("search");
    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_mutex_lock(&mutexes[0]);
    start(rebuild_index, NULL);
    pthread_barrier_wait(&both_hold_one);
    pthread_rwlock_rdlock(&index_lock);
}

static STEP void await_reply(void)
{
    sem_init(&finished, 0, 0);
    sem_wait(&finished);
}

static void lost_reply(void)
{
    for (int i = 0;; i++) {
        ITT_TASK("request");
        ITT_TASK("fetch");
        SPIN(1000);
        if (i == 1000)
            await_reply();
    }
}

/* What LLVM's OpenMP reports of a region in which three of four threads wait half of the time. */
static void uneven_loop(void)
{
    const __itt_domain *const region = __itt_domain_create("solve$omp$parallel:4@a.c:16:1");
    for (int i = 0; i < 10; i++) {
        const __itt_timestamp begin = __itt_get_timestamp();
        usleep(100000);
        const __itt_timestamp end = __itt_get_timestamp();
        unsigned long long numbers[] = {begin, end, (end - begin) * 3 / 2, 0};
        __itt_metadata_add(__itt_domain_create("OMP Metadata"), __itt_null,
                           __itt_string_handle_create("omp_metadata_imbalance"), __itt_metadata_u64,
                           4, numbers);
        __itt_frame_submit_v3(region, NULL, begin, end);
    }
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"full_pool", full_pool},
        {"many_parts", many_parts},
        {"leak", leak},
        {"full_cache", full_cache},
        {"deadlock", deadlock},
        {"lost_reply", lost_reply},
        {"uneven_loop", uneven_loop},
        {"mixed_deadlock", mixed_deadlock},
    };
    return PLAY(scenes);
}
