/* The flight recorder, on made-up polls. */
#include "store/write/flight/flight_recorder.h"

#include "model/data/collect.h"
#include "unit/store/recordings.h"

MODEL_SUITE(flight_recorder);

static struct flight_recorder *flight;
static struct recorder *recorder;
static condition_list conditions;
static int announced;

static void count_announcement(const struct trigger *trigger)
{
    announced += trigger->count > 0;
}

static void start_with(const char *condition, int64_t delay_ns, bool is_delay_adaptive)
{
    cr_assert(conditions_add(&conditions, condition));
    recorder = start_file("r.db");
    flight = flight_recorder_create(&(struct flight_recorder_options){&conditions, delay_ns,
                                                                      is_delay_adaptive,
                                                                      count_announcement},
                                    &session, recorder);
}

/* With the writer thread running. */
static void start(const char *condition)
{
    start_with(condition, 4 * SECOND, false);
    recorder_start_thread(recorder);
}

/* An update with one request and one sampled stack. */
static struct update *poll_at(int64_t second, int64_t duration_ns)
{
    const struct path *const path = path_named(NULL, "request");
    struct update *const update = new_update(1, second, 1);
    add_instances(update, path, 1, (uint64_t)duration_ns);
    add_instances(update, path_of(path, KIND_FUNCTION, "a.c:1", "main"), 1, 1000);
    vec_push(&update->batches, (struct span_batch){1, .span_count = 1});
    vec_push(&update->spans,
             (struct span){path, second * SECOND - duration_ns, second * SECOND, .origin = 1});
    return update;
}

static void feed(const struct update *update)
{
    flight_recorder_sink(flight).update(flight, update);
    flight_recorder_sink(flight).moment(flight, update->snapshot.time_ns);
}

static void finish(void)
{
    flight_recorder_finish(flight);
    finish_file(recorder, "r.db");
    conditions_free(&conditions);
    load_file("r.db");
}

static const char ends[] =
    "SELECT group_concat((begin_ns + duration_ns) / 1000000000, ' ') FROM timeline";

Test(flight_recorder, close_firings_are_one_trigger_and_stacks_are_kept_with_the_spans)
{
    start("request>100ms");
    for (int64_t second = 1; second <= 60; second++)
        feed(poll_at(second, second == 20 || second == 21   ? second * 10000000
                             : second == 27 || second == 50 ? 150000000
                                                            : 5));
    finish();
    assert_is(announced, 3);
    cr_assert_str_eq(
        sql_rows("r.db", "SELECT time_ns / 1000000000, count, duration_ns / 1000000 FROM trigger"),
        "20|2|210\n27|1|150\n50|1|150");
    cr_assert_str_eq(sql_rows("r.db", ends),
                     "15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 45 46 47 48 49 50 51 52");
    assert_is(sql_number("r.db", "SELECT sum(count) FROM facet_change"), 23);
    assert_has(loaded_problem(PROBLEM_STACKS_CUT)->message, "only around triggers");
    assert_is(sql_number("r.db", "SELECT spans FROM missing"), 60 - 23);
    assert_is(sql_number("r.db", "SELECT count FROM task_total"), 60);
}

Test(flight_recorder, waits_for_locks_are_kept_with_the_spans_and_never_count_as_missing_tasks)
{
    start("request>100ms");
    for (int64_t second = 1; second <= 30; second++) {
        struct update *const update = poll_at(second, second == 20 ? SECOND / 2 : 5);
        struct span wait = update->spans.items[0];
        wait.path = path_of(wait.path, KIND_LOCK_WAIT, "mutex", "table");
        /* One is among the tasks, and one has a tier to itself. */
        vec_push(&update->spans, wait);
        vec_push(&update->spans, wait);
        update->batches.items->span_count = 2;
        vec_push(&update->batches, (struct span_batch){1, 1, .first_span = 2, .span_count = 1});
        feed(update);
    }
    finish();
    assert_is(sql_number("r.db", "SELECT count(*) FROM timeline"), 8);
    assert_is(sql_number("r.db", "SELECT count(*) FROM facet_span"), 2 * INT64_C(8));
    assert_is(sql_number("r.db", "SELECT spans FROM missing"), 30 - 8);
}

Test(flight_recorder, an_open_task_fires_once_and_its_span_is_kept_whenever_it_ends)
{
    start("request>1500ms");
    for (int64_t second = 1; second <= 60; second++) {
        struct update *const update = poll_at(second, second == 40 ? 30 * SECOND : 5);
        if (second > 10 && second < 40)
            vec_push(&update->snapshot.open,
                     (struct open_task){path_named(NULL, "request"), 10 * SECOND,
                                        (uint64_t)((second - 10) * SECOND), 1, .thread = 1});
        feed(update);
    }
    finish();
    assert_is(announced, 1);
    cr_assert_str_eq(sql_rows("r.db", "SELECT time_ns / 1000000000, count FROM trigger"), "12|1");
    cr_assert_str_eq(sql_rows("r.db", ends), "7 8 9 10 11 12 13 14 40");
}

Test(flight_recorder, an_instance_whose_span_was_lost_fires_too)
{
    start("request>100ms");
    for (int64_t second = 1; second <= 9; second++) {
        struct update *const update = poll_at(second, second == 5 ? SECOND / 2 : 5);
        update->spans.count = 0;
        *update->batches.items = (struct span_batch){1, .lost = {1, second * SECOND, 1}};
        feed(update);
    }
    finish();
    assert_has(sql_rows("r.db", "SELECT message FROM trigger"), "request took about");
}

Test(flight_recorder, an_instance_counts_once_however_its_end_is_seen)
{
    const struct path *const path = path_named(NULL, "request");
    start("request>100ms");
    for (int64_t second = 1; second <= 9; second++) {
        struct update *const update = new_update(1, second, 1);
        /* Three fire while they are open. One's span comes, and two are lost. */
        for (int64_t i = 0; i < 3 && second == 3; i++)
            vec_push(&update->snapshot.open,
                     (struct open_task){path, 2 * SECOND + i, SECOND, 1, .thread = 1});
        if (second == 4) {
            vec_push(&update->spans, (struct span){path, 2 * SECOND, 4 * SECOND, .origin = 1});
            vec_push(&update->spans, (struct span){path, 3 * SECOND, 4 * SECOND, .origin = 1});
        }
        /* A fourth has a span and a fifth has none. The histograms count them over two polls. */
        if (second == 4 || second == 5) {
            add_instances(update, path, second == 4 ? 2 : 3, SECOND);
            vec_push(&update->batches, (struct span_batch){1, .lost = {1, second * SECOND, 2},
                                                           .span_count = update->spans.count});
        }
        feed(update);
    }
    finish();
    assert_is(sql_number("r.db", "SELECT sum(count) FROM trigger"), 5);
}

Test(flight_recorder, under_a_cap_the_spans_of_the_trigger_are_the_last_to_go)
{
    enum { QUICK = 2000 };
    start_with("request>100ms", SECOND / 4, false);
    recorder_set_cap(recorder, 500000);
    for (int64_t poll = 4; poll <= 80; poll++) {
        const int64_t now_ns = poll * SECOND / 4;
        struct update *const update = new_update(1, poll, 1);
        const struct path *const path = path_named(NULL, "request");
        update->snapshot.time_ns = update->snapshot.until_ns = now_ns;
        vec_push(&update->batches, (struct span_batch){1, .span_count = QUICK});
        for (int64_t i = QUICK; i > 0; i--)
            vec_push(&update->spans, (struct span){path, now_ns - i - 1, now_ns - i, .origin = 1});
        if (poll == 40) {
            vec_push(&update->batches, (struct span_batch){1, TIERS - 1, {0}, QUICK, 1});
            vec_push(&update->spans, (struct span){path, now_ns - SECOND / 5, now_ns, .origin = 1});
        }
        feed(update);
    }
    finish();
    assert_is(sql_number("r.db", "SELECT count(*) FROM timeline WHERE duration_ns > 1"), 1);
    assert_between(sql_number("r.db", "SELECT count(*) FROM timeline"), QUICK, 10 * QUICK);
    assert_is(sql_number("r.db", "SELECT (SELECT count(*) FROM timeline) + spans FROM missing"),
              77 * QUICK + 1);
}

Test(flight_recorder, names_are_freed_once_they_are_written_and_no_sooner)
{
    enum { VALUES = 100, POLLS = 30 };
    start_with("request>100ms", 3 * SECOND, false);
    for (int64_t second = 1; second <= POLLS; second++) {
        struct update *const update = poll_at(second, second == 20 ? SECOND / 2 : 5);
        const struct path *const request = update->spans.items->path;
        update->spans.items->path = path_named(NULL, text("span %d", (int)second));
        vec_push(&update->spans, *update->spans.items)->path = request;
        update->batches.items->span_count = 2;
        for (int64_t i = second * VALUES; i < (second + 1) * VALUES; i++)
            add_instances(update,
                          path_of(request, KIND_GROUP, "order", format_short("%ld", (long)i).text),
                          1, 5);
        feed(update);
        cr_assert(!recorder_holds_paths(recorder));
        session.catalog.is_collection_due = true;
        catalog_collect(&session.catalog);
        assert_between(map_count(&session.catalog.paths), 0, 10 * VALUES);
    }
    finish();
    assert_is(sql_number("r.db", "SELECT count(DISTINCT name) FROM facet WHERE domain = 'order'"),
              VALUES * POLLS);
    cr_assert_str_eq(sql_rows("r.db", "SELECT group_concat(substr(name, 6), ' ') FROM timeline "
                                      "WHERE name != 'request'"),
                     "15 16 17 18 19 20 21 22");
}

Test(flight_recorder, many_rows_are_written_less_often_until_the_program_rests)
{
    start_with("deadlock", SECOND, true);
    for (int64_t second = 1; second <= 15; second++) {
        struct update *const update = new_update(1, second, 1);
        for (int i = 0; i < 60 && second <= 12; i++)
            add_instances(update, path_named(NULL, text("%d", i)), 1, 5);
        feed(update);
    }
    finish();
    cr_assert_str_eq(sql_rows("r.db", "SELECT group_concat(time_ns / 1000000000, ' ') FROM moment"),
                     "1 6 11 13 15");
    assert_is(sql_number("r.db", "SELECT sum(count) FROM task_total"), 12 * 60);
}

Test(flight_recorder, a_deadlock_and_a_starved_task_fire_once_each)
{
    cr_assert(conditions_add(&conditions, "starved"));
    start("deadlock");
    for (int64_t second = 1; second <= 30; second++) {
        struct update *const update = poll_at(second, SECOND);
        update->changes.items->totals.measures =
            (union measures){.measured_ns = SECOND, .ready_ns = second >= 10 ? SECOND / 2 : 0};
        update->snapshot.threads.items->holder_tid = second >= 20 ? 2 : 0;
        vec_push(&update->snapshot.threads, (struct thread_state){2, 2, .holder_tid = 1});
        feed(update);
    }
    finish();
    cr_assert_str_eq(sql_rows("r.db", "SELECT condition, time_ns / 1000000000, count FROM trigger"),
                     "starved|10|1\ndeadlock|20|1");
}

/* 20 polls a second, each with 20 requests of 1 ms. The last request before 12 s takes 900 ms. */
Test(flight_recorder, a_spike_has_every_span_around_it_and_no_others)
{
    enum { POLLS = 400, REQUESTS = 20, POLL_NS = SECOND / 20, STEP_NS = POLL_NS / REQUESTS };
    const struct path *const request = path_named(NULL, "request");
    start("req*>700ms");
    for (int64_t now_ns = SECOND; now_ns < SECOND + (int64_t)POLLS * POLL_NS; now_ns += POLL_NS) {
        struct update *const update = new_update(1, 0, 1);
        update->snapshot.time_ns = update->snapshot.until_ns = now_ns;
        vec_push(&update->batches, (struct span_batch){1, .span_count = REQUESTS});
        for (int64_t end_ns = now_ns - POLL_NS + STEP_NS; end_ns <= now_ns; end_ns += STEP_NS) {
            const int64_t duration_ns = (end_ns == 12 * SECOND ? 900 : 1) * NS_PER_MS;
            add_instances(update, request, 1, (uint64_t)duration_ns);
            vec_push(&update->spans,
                     (struct span){request, end_ns - duration_ns, end_ns, .origin = 1});
        }
        feed(update);
    }
    finish();
    assert_is(announced, 1);
    cr_assert_str_eq(sql_rows("r.db", "SELECT count, task, duration_ns FROM trigger"),
                     "1|request|900000000");
    assert_is(sql_number("r.db", "SELECT count FROM task_total"), POLLS * REQUESTS);
    assert_is(sql_number("r.db", "SELECT (SELECT count(*) FROM timeline) + spans FROM missing"),
              POLLS * REQUESTS);
    assert_is(sql_number("r.db", "SELECT count(*) FROM run WHERE lost_count AND lost_end_ns > 7e9 "
                                 "AND lost_begin_ns < 14e9"),
              0);
    cr_assert_str_eq(sql_rows("r.db", "SELECT min(begin_ns + duration_ns), max(begin_ns + "
                                      "duration_ns), count(*) FROM timeline"),
                     "7000000000|14000000000|2801");
}
