/* How fast a recording grows. Each test writes some moments, and works out an hour of them. */
#include "unit/store/recordings.h"

MODEL_SUITE(growth);

enum { HOUR = 3600, MEGABYTE = 1000000, OPEN_TASKS = 65000 };

#define START INT64_C(1800000000)

/* Half are overlapped tasks. The others are on the stacks of threads that sleep. */
static int64_t size_when_idle(const char *file, int seconds)
{
    const struct path *const connection = path_of(NULL, KIND_OVERLAPPED, "d", "connection");
    const struct path *const nested = path_named(NULL, "nested");
    struct recorder *const recorder = start_file(file);
    for (int64_t second = START; second < START + seconds; second++) {
        struct update *const update = new_update(1, second, 1);
        for (int64_t i = 0; i < OPEN_TASKS; i++) {
            const int64_t begin_ns = (START - 1) * SECOND + i;
            const uint64_t age_ns = (uint64_t)(second * SECOND - begin_ns);
            struct open_task *const task = vec_push(
                &update->snapshot.open,
                (struct open_task){i % 2 ? nested : connection, begin_ns, age_ns, 1, .thread = 1});
            task->measures.measured_ns = i % 2 ? age_ns : 0;
            task->measures.blocked_ns = i % 2 ? age_ns - 5000 : 0;
        }
        record(recorder, update);
    }
    return finish_file(recorder, file);
}

static int64_t size_with_nothing_open(const char *file, int seconds)
{
    struct recorder *const recorder = start_file(file);
    for (int64_t second = START; second < START + seconds; second++)
        record(recorder, new_update(1, second, 1));
    return finish_file(recorder, file);
}

Test(growth, an_idle_program_with_65000_open_tasks_takes_under_5_mb_an_hour)
{
    const int64_t first = size_when_idle("first.db", 1);
    assert_is(size_when_idle("later.db", 10), first);
    cr_assert_str_eq(
        sql_rows("later.db", "SELECT count(*), max(age_ns) FROM open_task WHERE sample = 10"),
        "65000|10000000000");
    assert_between(first + size_with_nothing_open("hour.db", HOUR), 1, 5 * MEGABYTE);
}

/* Durations vary eightfold. The collector has eight buckets for each doubling. */
static void add_requests(struct update *update, uint32_t thread, const struct path *path,
                         uint64_t count, uint64_t *seed)
{
    enum { SPREAD = 24, FIRST = 700, STEP = 8 };
    uint64_t counts[SPREAD] = {0};
    for (uint64_t i = 0; i < count; i++)
        counts[random_below(seed, SPREAD / 2) + random_below(seed, SPREAD / 2 + 1)]++;

    const uint64_t sum_ns = count * 200000;
    struct stats stats = {
        {count, sum_ns, {{sum_ns, sum_ns / 50, sum_ns / 2, 3, 0}}}, 60000, .max_ns = 900000};
    for (uint32_t i = 0; i < SPREAD; i++)
        if (counts[i])
            histogram_append(&stats.histogram, 0, FIRST + STEP * i, counts[i]);
    update_add_change(update, thread, path, &stats);
    stats_free(&stats);
}

Test(growth, at_4000_requests_a_second_statistics_take_under_20_mb_an_hour)
{
    enum { SECONDS = 360, THREADS = 4, TASKS = 5, REQUESTS = 4000 };
    uint64_t seed = 1;
    struct recorder *const recorder = start_file("r.db");
    for (int64_t second = START; second < START + SECONDS; second++) {
        struct update *const update = new_update(1, second, 1);
        const struct gap lost = {(second - 1) * SECOND, second * SECOND, REQUESTS};
        update->snapshot.threads.count = 0;
        for (uint32_t thread = 1; thread <= THREADS; thread++) {
            vec_push(&update->snapshot.threads,
                     (struct thread_state){thread, 123456, START * SECOND, .cpu_ns = second * 999,
                                           .kernel_state = 'R', .name = "request-worker"});
            vec_push(&update->snapshot.open,
                     (struct open_task){path_named(NULL, "0"), second * SECOND - 9, 9, 1,
                                        .thread = thread});
            for (int task = 0; task < TASKS; task++)
                add_requests(update, thread, path_named(NULL, text("%d", task)), REQUESTS / THREADS,
                             &seed);
            for (uint32_t tier = 0; tier < 3; tier++)
                vec_push(&update->batches, (struct span_batch){thread, tier, .lost = lost});
        }
        record(recorder, update);
    }
    assert_between(finish_file(recorder, "r.db") * (HOUR / SECONDS), 1, 20 * MEGABYTE);
}

Test(growth, open_tasks_that_come_and_go_do_not_cut_lists_up_without_end)
{
    enum { OPEN = 500, SECONDS = 600 };
    int64_t begins[OPEN];
    uint64_t seed = 1;
    for (int i = 0; i < OPEN; i++)
        begins[i] = i + 1;
    struct recorder *const recorder = start_file("r.db");
    for (int64_t second = 1; second <= SECONDS; second++) {
        struct update *const update = new_update(1, second, 1);
        begins[random_below(&seed, OPEN)] = second * SECOND - 1;
        for (int i = 0; i < OPEN; i++)
            vec_push(&update->snapshot.open,
                     (struct open_task){path_named(NULL, "a"), begins[i],
                                        (uint64_t)(second * SECOND - begins[i]), 1, .thread = 1});
        record(recorder, update);
    }
    finish_file(recorder, "r.db");
    cr_assert_str_eq(sql_rows("r.db", "SELECT count(*) FROM open_task"),
                     text("%d", OPEN * SECONDS));
    const char *const rows = sql_rows(
        "r.db",
        "SELECT (SELECT count(*) FROM list_part) + (SELECT count(*) FROM stored_open_task)");
    assert_between(strtol(rows, NULL, 10), OPEN, OPEN * SECONDS / 6);
}
