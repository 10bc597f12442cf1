/*
 * A simulated web service, instrumented with the real API, for `itt-top --demo`.
 *
 * Workers serve requests, and start reads and uploads that an I/O thread finishes. A GPU reports
 * its kernels late, on its own clock. Every two seconds a janitor thread compacts a table while it
 * holds the database lock, which is what makes the occasional request slow. One tenant's pages are
 * much larger than the others', and compressing them takes real CPU time.
 */
#include <ittnotify.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "demo/compress.h"

enum { WORKERS = 3, THREADS = WORKERS + 3, MAX_UPLOADS = 16, GPU_HZ = 100000000 };

static __itt_domain *http, *database, *storage, *gpu;
static __itt_counter uploads_in_flight, bytes_sent, cache_hit_rate;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    pthread_mutex_t lock;
    struct {
        __itt_id id;
        double finish_ms; /* Zero if the entry is free. */
    } entries[MAX_UPLOADS];
} uploads = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Each thread waits for one read at a time. */
static struct pending_read {
    _Atomic double finish_ms; /* Zero if there is none. */
    sem_t finished;
} reads[THREADS];

static _Thread_local struct pending_read *own_read;
static _Thread_local unsigned short seed[3];

static double read_clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double now_ms(void)
{
    return read_clock_ms(CLOCK_MONOTONIC);
}

/* Returns a random value near `ms`, with a long tail to the right as real latencies have. */
static double jitter(double ms)
{
    return ms * exp(erand48(seed) + erand48(seed) + erand48(seed) - 1.5);
}

static void sleep_ms(double ms)
{
    const long ns = (long)(ms * 1e6);
    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}

static void wait_for_read(double ms)
{
    own_read->finish_ms = now_ms() + ms;
    while (sem_wait(&own_read->finished) != 0)
        continue;
}

static void compute_ms(double ms)
{
    const double until_ms = now_ms() + ms;
    while (now_ms() < until_ms)
        continue;
}

/* The work is given as CPU time, so that the demo tells the same story on any machine. */
static void compress_ms(double ms)
{
    enum { PAGE_BYTES = 1600 };
    const double until_ms = read_clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms;
    do
        __itt_counter_inc_delta(bytes_sent, compress_page(PAGE_BYTES));
    while (read_clock_ms(CLOCK_THREAD_CPUTIME_ID) < until_ms);
}

static void begin_task(const __itt_domain *domain, const char *name)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

static void timed_task(const __itt_domain *domain, const char *name, void (*spend)(double),
                       double ms)
{
    begin_task(domain, name);
    spend(jitter(ms));
    __itt_task_end(domain);
}

static void init_thread(const char *name, unsigned short number)
{
    __itt_thread_set_name(name);
    own_read = &reads[number];
    sem_init(&own_read->finished, 0, 0);
    seed[2] = (unsigned short)(number * 7919 + 1);
}

static void lock_table(void)
{
    __itt_sync_prepare(&table_lock);
    pthread_mutex_lock(&table_lock);
    __itt_sync_acquired(&table_lock);
}

static void unlock_table(void)
{
    __itt_sync_releasing(&table_lock);
    pthread_mutex_unlock(&table_lock);
}

static void query(void)
{
    begin_task(database, "query");
    lock_table();
    compute_ms(jitter(0.2));
    unlock_table();
    timed_task(database, "fetch rows", wait_for_read, 7);
    __itt_task_end(database);
}

static void start_upload(const char *name, __itt_id request, double ms)
{
    const __itt_id id = __itt_id_make(&uploads, (unsigned long long)nrand48(seed));
    pthread_mutex_lock(&uploads.lock);
    for (int i = 0; i < MAX_UPLOADS; i++) {
        if (uploads.entries[i].finish_ms == 0) {
            uploads.entries[i].id = id;
            uploads.entries[i].finish_ms = now_ms() + jitter(ms);
            __itt_task_begin_overlapped(storage, id, request, __itt_string_handle_create(name));
            __itt_counter_inc(uploads_in_flight);
            break;
        }
    }
    pthread_mutex_unlock(&uploads.lock);
}

static void serve(unsigned long long number)
{
    static const char *const routes[] = {"/cart", "/search", "/product", "/checkout"};
    static const struct tenant {
        const char *name;
        double compress_ms;
    } tenants[] = {{"acme", 0.5}, {"initech", 0.5}, {"umbrella", 0.5}, {"globex", 170}};
    /* The last tenant sends one request in seven, and the others two each. */
    const struct tenant *const tenant = &tenants[number % 7 / 2];
    const __itt_id request = __itt_id_make(seed, number);

    __itt_task_begin(http, request, __itt_null, __itt_string_handle_create("request"));
    __itt_formatted_metadata_add(http, __itt_string_handle_create("GET %s, user %d"),
                                 routes[nrand48(seed) % 4], (int)(nrand48(seed) % 10000));
    __itt_metadata_str_add(http, __itt_null, __itt_string_handle_create("tenant"), tenant->name, 0);
    timed_task(http, "parse", compute_ms, 0.3);
    for (long queries = 1 + nrand48(seed) % 2; queries > 0; queries--)
        query();
    if (erand48(seed) < 0.45)
        start_upload("upload", __itt_null, 110);
    if (erand48(seed) < 0.3)
        start_upload("audit log", request, 45);

    begin_task(http, "render");
    timed_task(http, "template", wait_for_read, 9);
    begin_task(http, "compress");
    compress_ms(tenant->compress_ms);
    __itt_task_end(http);
    __itt_task_end(http);

    __itt_task_end(http);
}

static void *run_worker(void *unused)
{
    static _Atomic unsigned short started;
    const unsigned short number = started++;
    char name[32];
    snprintf(name, sizeof name, "worker-%d", number);
    init_thread(name, number);
    for (unsigned long long served = 1;; served++) {
        serve(served);
        sleep_ms(jitter(42 + 10 * sin(now_ms() / 2500)));
    }
    return unused;
}

static void finish_reads(void)
{
    for (struct pending_read *read = reads; read < reads + THREADS; read++) {
        const double finish_ms = read->finish_ms;
        if (finish_ms != 0 && finish_ms <= now_ms()) {
            read->finish_ms = 0;
            sem_post(&read->finished);
        }
    }
}

static void *run_io(void *unused)
{
    init_thread("io", WORKERS);
    for (;; sleep_ms(2)) {
        finish_reads();
        bool finished_any = false;
        pthread_mutex_lock(&uploads.lock);
        for (int i = 0; i < MAX_UPLOADS; i++) {
            if (uploads.entries[i].finish_ms != 0 && uploads.entries[i].finish_ms <= now_ms()) {
                uploads.entries[i].finish_ms = 0;
                __itt_task_end_overlapped(storage, uploads.entries[i].id);
                __itt_counter_dec(uploads_in_flight);
                finished_any = true;
            }
        }
        pthread_mutex_unlock(&uploads.lock);
        if (finished_any)
            timed_task(storage, "acknowledge", compute_ms, 0.3);
    }
    return unused;
}

static unsigned long long gpu_time(double ms)
{
    return (unsigned long long)(ms * (GPU_HZ / 1e3));
}

static void describe_gpu_clock(__itt_clock_info *info, void *unused)
{
    (void)unused;
    *info = (__itt_clock_info){GPU_HZ, gpu_time(now_ms())};
}

static void *run_gpu(void *unused)
{
    __itt_clock_domain *const clock = __itt_clock_domain_create(describe_gpu_clock, NULL);
    init_thread("gpu", WORKERS + 1);
    for (;; sleep_ms(jitter(40))) {
        const double start_ms = now_ms(), length_ms = jitter(50);
        sleep_ms(length_ms);
        __itt_task_begin_ex(gpu, clock, gpu_time(start_ms), __itt_null, __itt_null,
                            __itt_string_handle_create("thumbnail"));
        __itt_task_end_ex(gpu, clock, gpu_time(start_ms + length_ms));
    }
    return unused;
}

static void run_janitor(void)
{
    init_thread("janitor", WORKERS + 2);
    for (int round = 1;; round++) {
        double rate = 0.9 + 0.08 * sin(round / 5.0);
        __itt_counter_set_value(cache_hit_rate, &rate);
        sleep_ms(500);
        if (round % 3 != 1)
            continue;

        begin_task(database, "compact table");
        lock_table();
        __itt_metadata_str_add(database, __itt_null, __itt_string_handle_create("table"), "orders",
                               0);
        wait_for_read(280 + 40 * erand48(seed));
        unlock_table();
        __itt_task_end(database);
    }
}

int main(void)
{
    pthread_t thread;
    int failed = 0;

    http = __itt_domain_create("http");
    database = __itt_domain_create("db");
    storage = __itt_domain_create("storage");
    gpu = __itt_domain_create("gpu");
    uploads_in_flight = __itt_counter_create("uploads in flight", "storage");
    bytes_sent = __itt_counter_create("bytes sent", "http");
    cache_hit_rate = __itt_counter_create_typed("cache hit rate", "db", __itt_metadata_double);

    __itt_sync_create(&table_lock, "pthread_mutex_t", "orders table", __itt_attr_mutex);

    for (int i = 0; i < WORKERS; i++)
        failed |= pthread_create(&thread, NULL, run_worker, NULL);
    failed |= pthread_create(&thread, NULL, run_io, NULL);
    failed |= pthread_create(&thread, NULL, run_gpu, NULL);
    if (failed) {
        fputs("itt-top-demo: cannot start a thread\n", stderr);
        return EXIT_FAILURE;
    }
    run_janitor();
}
