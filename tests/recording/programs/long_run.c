/*
 * Records a made-up server, for runs that would take a real one days.
 *
 *   long_run FILE SECONDS THREADS SPANS CHURN
 *
 * It starts at 2027-01-15T08:00:00Z. In each second each thread ends 500 requests of five tasks, of
 * which SPANS come as spans. In the middle second one request takes 1.5 s. With CHURN 1, a process
 * begins and ends in each second, and a thread is replaced. With 2, each such process has a name
 * and a task that no other has.
 */
#include <stdio.h>

#include "store/write/recorder.h"

enum { TASKS = 5, REQUESTS = 500, CONNECTIONS = 20, BUCKETS_USED = 24, ARGUMENTS = 6 };

#define SECOND INT64_C(1000000000)
#define START INT64_C(1800000000)
#define SPIKE_NS (3 * SECOND / 2)

static struct catalog catalog;
static long seconds, threads, spans, churn;

static const char *name_of(const char *text)
{
    return catalog_name(&catalog, text, SIZE_MAX);
}

static const struct path *path_of(const struct path *parent, enum kind kind, const char *name)
{
    return catalog_path(&catalog,
                        &(struct path_key){parent, .domain = name_of("shop"), .name = name_of(name),
                                           .kind = (uint16_t)kind});
}

static const struct path *task(int index)
{
    static const char *const names[TASKS] = {"request", "parse", "query", "render", "send"};
    return path_of(index ? task(0) : NULL, KIND_TASK, names[index]);
}

static void add_instances(struct update *update, uint32_t thread, const struct path *path,
                          uint64_t count, uint64_t ns)
{
    struct stats stats = {{.count = count}, ns, .max_ns = ns};
    for (uint64_t i = 0; i < MIN(count, BUCKETS_USED); i++, ns += ns / 12) {
        const uint64_t some = count / BUCKETS_USED + (i < count % BUCKETS_USED);
        histogram_append(&stats.histogram, 0, log_bucket(ns, BUCKET_BITS), some);
        stats.totals.sum_ns += some * ns;
        stats.max_ns = ns;
    }
    update_add_change(update, thread, path, &stats);
    stats_free(&stats);
}

static void add_slow(struct update *update, uint32_t thread, const struct path *path, int64_t ns,
                     const char *metadata)
{
    const int64_t end_ns = update->snapshot.until_ns;
    struct slow_instance slow = {(uint64_t)(end_ns + ns),
                                 path,
                                 name_of("worker"),
                                 thread,
                                 end_ns - ns,
                                 end_ns,
                                 .metadata = metadata ? metadata_guess(metadata) : NULL};
    for (uint32_t i = 0; i < 2 && path == task(0); i++)
        vec_push(&slow.spans, (struct slow_span){task(2), slow.thread_name, slow.begin_ns, end_ns,
                                                 i, slow.thread});
    vec_push(&update->slow, slow);
}

static void add_thread(struct update *update, uint32_t thread, int64_t second)
{
    const int64_t now_ns = update->snapshot.until_ns;
    vec_push(&update->snapshot.threads,
             (struct thread_state){thread, (int32_t)thread, START * SECOND,
                                   .cpu_ns = second * 999999, .name = "worker"});
    for (int i = 0; i < TASKS; i++)
        add_instances(update, thread, task(i), REQUESTS, i ? 20000 : 100000);

    const struct gap lost = {now_ns - SECOND, now_ns, (uint64_t)((long)TASKS * REQUESTS - spans)};
    vec_push(&update->batches,
             (struct span_batch){thread, 1, lost, update->spans.count, (size_t)spans});
    const struct path *const request = task(0);
    for (long i = spans; i > 0; i--) {
        const int64_t begin_ns = now_ns - SECOND / spans * i;
        vec_push(&update->spans,
                 (struct span){request, begin_ns, begin_ns + 100000, .origin = thread});
    }
}

static void give(struct recorder *recorder, struct update *update, uint64_t id, const char *name)
{
    char nothing[] = "";
    struct identity identity = {id,
                                (int32_t)id,
                                .begin_ns = update->snapshot.time_ns - SECOND,
                                .host = nothing,
                                .name = strdupa(name),
                                .label = nothing,
                                .domains = nothing,
                                .bad_settings = nothing};
    update->identity = &identity;
    recorder_sink(recorder).update(recorder, update);
    update_free(update);
}

static void record_server(struct recorder *recorder, int64_t second, int64_t now_ns)
{
    struct update update = {.snapshot = {now_ns, .until_ns = now_ns}};
    for (uint32_t thread = 1; thread <= threads; thread++)
        add_thread(&update, thread + (thread == threads && churn ? (uint32_t)second : 0), second);
    for (int64_t i = 0; i < CONNECTIONS; i++) {
        const int64_t begin_ns = (START + second - (second + i) % (i * i + 1)) * SECOND - i;
        vec_push(&update.snapshot.open,
                 (struct open_task){path_of(NULL, KIND_OVERLAPPED, "connection"), begin_ns,
                                    (uint64_t)(now_ns - begin_ns), 1, .thread = 1});
    }
    if (second % 7 == 0)
        add_slow(&update, 1, task(0), 500000 + second % 1000, "tenant=usual");
    if (second == seconds / 2) {
        add_instances(&update, 1, task(0), 1, SPIKE_NS);
        add_slow(&update, 1, task(0), SPIKE_NS, "tenant=acme");
    }
    give(recorder, &update, 1, "server");
}

static void record_job(struct recorder *recorder, int64_t second, int64_t now_ns)
{
    const struct short_text name =
        churn > 1 ? format_short("job with a name of its own, %ld", (long)second)
                  : format_short("job");
    const struct path *const path = path_of(NULL, KIND_TASK, name.text);
    struct update update = {.snapshot = {now_ns, now_ns, PROCESS_EXITED, .dropped = 1,
                                         .warnings[WARNING_UNMATCHED_END] = 2}};
    vec_push(&update.snapshot.threads, (struct thread_state){1, .end_ns = now_ns, .name = "main"});
    vec_push(&update.snapshot.open,
             (struct open_task){path_of(NULL, KIND_TASK, "left open"), now_ns - 5, 5, 1,
                                .thread = 1, .stopped = true});
    add_instances(&update, 1, path, 3, 1000);
    add_instances(&update, 1, catalog_group(&catalog, path, "key", GROUP_OF_VALUE, name.text), 3,
                  1000);
    add_slow(&update, 1, path, 1000, NULL);
    give(recorder, &update, (uint64_t)second + 2, name.text);
}

int main(int argc, char **argv)
{
    if (argc != ARGUMENTS)
        return EXIT_FAILURE;
    seconds = strtol(argv[2], NULL, 10);
    threads = strtol(argv[3], NULL, 10);
    spans = strtol(argv[4], NULL, 10);
    churn = strtol(argv[5], NULL, 10);

    char *problem;
    struct recorder *const recorder = recorder_prepare(argv[1], true, &problem);
    for (int64_t second = 0; recorder && second < seconds; second++) {
        const int64_t now_ns = (START + second) * SECOND;
        record_server(recorder, second, now_ns);
        if (churn)
            record_job(recorder, second, now_ns);
        recorder_sink(recorder).moment(recorder, now_ns);
    }
    problem = recorder ? recorder_close(recorder) : problem;
    catalog_free(&catalog);
    if (!problem)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", problem);
    free(problem);
    return EXIT_FAILURE;
}
