/*
 * A simulated web service, instrumented with the real API, for `itt-top --demo`.
 *
 * Workers serve requests, and start uploads that an I/O thread finishes. A GPU reports its kernels
 * late, on its own clock. Every few seconds a janitor thread compacts a table while it holds the
 * database lock, which is what makes the occasional request slow. One tenant's pages are much
 * larger than the others', and compressing them takes real CPU time.
 */
#include <ittnotify.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "demo/compress.h"

enum { WORKERS = 3, MAX_UPLOADS = 16, GPU_HZ = 100000000 };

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

static _Thread_local unsigned short seed[3];

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Returns a random value near `ms`, with a long tail to the right as real latencies have. */
static double jitter(double ms)
{
    return ms * exp(erand48(seed) + erand48(seed) + erand48(seed) - 1.5);
}

static void wait_ms(double ms)
{
    const long ns = (long)(ms * 1e6);
    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}

static void compute_ms(double ms)
{
    const double until_ms = now_ms() + ms;
    while (now_ms() < until_ms)
        continue;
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
    seed[2] = (unsigned short)(number * 7919 + 1);
}

static void lock_table(void)
{
    begin_task(database, "lock wait");
    __itt_sync_prepare(&table_lock);
    pthread_mutex_lock(&table_lock);
    __itt_sync_acquired(&table_lock);
    __itt_task_end(database);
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
    wait_ms(jitter(2.5));
    unlock_table();
    timed_task(database, "fetch rows", wait_ms, 19);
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
        double page_bytes;
    } tenants[] = {{"acme", 1200}, {"initech", 1200}, {"umbrella", 1200}, {"globex", 30000}};
    const struct tenant *const tenant = &tenants[nrand48(seed) % 4];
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
    timed_task(http, "template", wait_ms, 22);
    begin_task(http, "compress");
    __itt_counter_inc_delta(bytes_sent, compress_page((size_t)jitter(tenant->page_bytes)));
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
        wait_ms(jitter(26 + 18 * sin(now_ms() / 2500)));
    }
    return unused;
}

static void *run_io(void *unused)
{
    init_thread("io", WORKERS);
    for (;; wait_ms(3)) {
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
            timed_task(storage, "acknowledge", wait_ms, 2);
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
    for (;; wait_ms(jitter(40))) {
        const double start_ms = now_ms(), length_ms = jitter(50);
        wait_ms(length_ms);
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
        wait_ms(500);
        if (round % 8 != 3)
            continue;

        begin_task(database, "compact table");
        lock_table();
        __itt_metadata_str_add(database, __itt_null, __itt_string_handle_create("table"), "orders",
                               0);
        wait_ms(220 + 80 * erand48(seed));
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
