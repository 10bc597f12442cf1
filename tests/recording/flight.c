/* record --when. */
#include <signal.h>
#include <unistd.h>

#include "model/data/collect.h"
#include "recording/made_up.h"
#include "store/write/flight/flight_recorder.h"

MODEL_SUITE(flight);

static int64_t ask(const char *sql)
{
    return strtoll(query("r.db", sql), NULL, 10);
}

static void wait_for_requests(const struct target *shop, int64_t count)
{
    const int64_t before = count_of(report("-p %d", shop->pid), "request");
    for (int64_t step = 100; step <= count; step += 100)
        WAIT_UNTIL(usleep(100000) == 0 &&
                   count_of(report("-p %d", shop->pid), "request") >= before + step);
}

/* At this rate a ring lasts eight seconds, so a recorder that is kept waiting loses nothing. */
Test(flight, a_spike_in_a_real_server_has_every_span_around_it_and_no_others)
{
    struct target *const shop = target_start("itt-top exec -- " SHOP "4 400");
    target_read_line(shop);
    struct target *const recorder =
        target_start("itt-top record -o r.db --when 'req*>700ms' -d 3s -p %d 2>err", shop->pid);
    WAIT_UNTIL(access("r.db", F_OK) == 0);
    wait_for_requests(shop, 2200);
    fputs("900\n", shop->in);
    fflush(shop->in);
    WAIT_UNTIL(usleep(100000) == 0 && *run_ok("cat err"));
    wait_for_requests(shop, 300);
    fputs("\n", shop->in);
    fflush(shop->in);
    const int64_t served = strtol(target_read_line(shop), NULL, 10);
    assert_is(target_finish(recorder, 0), 0);

    cr_assert_str_eq(
        run_ok("grep -c 'trigger at .*req\\*>700ms: request took .* on worker (tenant=slow)$' err"),
        "1\n");
    json_t *const document = report("--whole-life r.db");
    assert_is(count_of(document, "request"), served);
    assert_is(length(document, "triggers"), 1);
    cr_assert_str_eq(query("r.db", "SELECT count, task, duration_ns >= 9e8 FROM trigger"),
                     "1|request|1");
    assert_is(ask("SELECT (SELECT count(*) FROM timeline) + spans FROM missing"), 5 * served);
    const char *const gaps = query(
        "r.db",
        "SELECT count(*), group_concat(lost_begin_ns - time_ns) FROM run, trigger WHERE lost_count "
        "AND lost_end_ns > time_ns - 5000000000 AND lost_begin_ns < last_ns + 1.9e9");
    cr_assert_str_eq(gaps, "0|");
    assert_is(ask("SELECT count(*) FROM timeline, trigger WHERE begin_ns + timeline.duration_ns < "
                  "time_ns - 5000000000"),
              0);
    assert_between(ask("SELECT max(begin_ns) - last_ns FROM timeline, trigger"), 19 * SECOND / 10,
                   26 * SECOND / 10);
    assert_is(ask("SELECT count(*) FROM timeline WHERE duration_ns >= 9e8"), 2);
}

Test(flight, a_stuck_task_fires_once)
{
    struct target *const script = script_start("20* begin d work, end d");
    struct target *const recorder = target_start(
        "itt-top record -o r.db --when stuck --when unmatched_end --when 'work>1h' 2>err");
    await_fresh_moment("r.db");
    script_do(script, "end d; begin d work");
    WAIT_UNTIL(strstr(run_ok("cat err"), "stuck: work: open for"));
    assert_is(target_finish(recorder, SIGINT), 0);
    cr_assert_str_eq(query("r.db", "SELECT condition, count FROM trigger ORDER BY 1"),
                     "stuck|1\nunmatched_end|1");
    assert_has(run_ok("itt-top report r.db"), "stuck: work: open for");
}

Test(flight, a_bad_condition_is_a_usage_error_with_an_example)
{
    static const char *const conditions[] = {
        "", "request", ">5ms", "request>", "request>fast", "request<5ms", "a>-1s"};
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        assert_fails(run("itt-top record -o r.db --when '%s' --demo", conditions[i]), 2,
                     "'request>100ms'");
    run_ok("itt-top record -o r.db --when 'f<int> > 250us' --when deadlock " FIXTURE);
}

/* The rest make up time: a look in each second, with one quick span and one sample of a stack. */
static struct flight *flight;
static struct recorder *recorder;
static struct scribe *scribe;
static condition_list conditions;
static int announced;

static void count_announcement(const struct trigger *trigger)
{
    announced += trigger->count > 0;
}

static void take_off(const char *condition)
{
    cr_assert(conditions_add(&conditions, condition));
    recorder = start_file("r.db");
    scribe = scribe_create(recorder);
    flight =
        flight_create(&(struct flight_plan){&conditions, 4 * SECOND, false, count_announcement},
                      &session, scribe);
    scribe_start(scribe);
}

static struct update *look_at(int64_t second, int64_t duration_ns)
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

static void give(const struct update *update)
{
    flight_sink(flight).update(flight, update);
    flight_sink(flight).moment(flight, update->snapshot.time_ns);
}

static void land(void)
{
    flight_finish(flight);
    scribe_finish(scribe);
    finish_file(recorder, "r.db");
    conditions_free(&conditions);
    report("r.db");
}

static const char ends[] =
    "SELECT group_concat((begin_ns + duration_ns) / 1000000000, ' ') FROM timeline";

Test(flight, a_storm_is_one_trigger_and_stacks_are_kept_with_the_spans)
{
    take_off("request>100ms");
    for (int64_t second = 1; second <= 60; second++)
        give(look_at(second, second == 20 || second == 21   ? second * 10000000
                             : second == 27 || second == 50 ? 150000000
                                                            : 5));
    land();
    assert_is(announced, 3);
    cr_assert_str_eq(
        query("r.db", "SELECT time_ns / 1000000000, count, duration_ns / 1000000 FROM trigger"),
        "20|2|210\n27|1|150\n50|1|150");
    cr_assert_str_eq(query("r.db", ends),
                     "15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 45 46 47 48 49 50 51 52");
    assert_is(ask("SELECT sum(count) FROM facet_change"), 23);
    assert_has(string(element(report("r.db"), "warnings", 0), "message"), "only around triggers");
    assert_is(ask("SELECT spans FROM missing"), 60 - 23);
    assert_is(ask("SELECT count FROM task_total"), 60);
}

Test(flight, waits_for_locks_are_kept_with_the_spans_and_never_count_as_missing_tasks)
{
    take_off("request>100ms");
    for (int64_t second = 1; second <= 30; second++) {
        struct update *const update = look_at(second, second == 20 ? SECOND / 2 : 5);
        struct span wait = update->spans.items[0];
        wait.path = path_of(wait.path, KIND_LOCK_WAIT, "mutex", "table");
        /* One is among the tasks, and one has a tier to itself. */
        vec_push(&update->spans, wait);
        vec_push(&update->spans, wait);
        update->batches.items->span_count = 2;
        vec_push(&update->batches, (struct span_batch){1, 1, .first_span = 2, .span_count = 1});
        give(update);
    }
    land();
    assert_is(ask("SELECT count(*) FROM timeline"), 8);
    assert_is(ask("SELECT count(*) FROM facet_span"), 2 * INT64_C(8));
    assert_is(ask("SELECT spans FROM missing"), 30 - 8);
}

Test(flight, an_open_task_fires_once_and_its_span_is_kept_whenever_it_ends)
{
    take_off("request>1500ms");
    for (int64_t second = 1; second <= 60; second++) {
        struct update *const update = look_at(second, second == 40 ? 30 * SECOND : 5);
        if (second > 10 && second < 40)
            vec_push(&update->snapshot.open,
                     (struct open_task){path_named(NULL, "request"), 10 * SECOND,
                                        (uint64_t)((second - 10) * SECOND), 1, .thread = 1});
        give(update);
    }
    land();
    assert_is(announced, 1);
    cr_assert_str_eq(query("r.db", "SELECT time_ns / 1000000000, count FROM trigger"), "12|1");
    cr_assert_str_eq(query("r.db", ends), "7 8 9 10 11 12 13 14 40");
}

Test(flight, an_instance_whose_span_was_lost_fires_too)
{
    take_off("request>100ms");
    for (int64_t second = 1; second <= 9; second++) {
        struct update *const update = look_at(second, second == 5 ? SECOND / 2 : 5);
        update->spans.count = 0;
        *update->batches.items = (struct span_batch){1, .lost = {1, second * SECOND, 1}};
        give(update);
    }
    land();
    assert_has(query("r.db", "SELECT message FROM trigger"), "request took about");
}

Test(flight, an_instance_counts_once_however_its_end_is_seen)
{
    const struct path *const path = path_named(NULL, "request");
    take_off("request>100ms");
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
        /* With a fourth that has a span and a fifth that has none, they are counted in two looks.
         */
        if (second == 4 || second == 5) {
            add_instances(update, path, second == 4 ? 2 : 3, SECOND);
            vec_push(&update->batches, (struct span_batch){1, .lost = {1, second * SECOND, 2},
                                                           .span_count = update->spans.count});
        }
        give(update);
    }
    land();
    assert_is(ask("SELECT sum(count) FROM trigger"), 5);
}

Test(flight, a_condition_that_names_no_task_is_warned_of)
{
    const struct result result = run("itt-top record -o r.db --when 'wrok>1h' --when 'work>1h' "
                                     "--when stuck -- script 'begin d work; end d'");
    assert_is(result.status, 0);
    assert_has(result.err, "no task has matched 'wrok'");
    assert_is(length(report("r.db"), "warnings"), 1);
    assert_is(warning_count(report("r.db"), "never_matched"), 1);
}

Test(flight, under_a_cap_the_spans_of_the_trigger_are_the_last_to_go)
{
    enum { QUICK = 2000 };
    cr_assert(conditions_add(&conditions, "request>100ms"));
    recorder = start_file("r.db");
    recorder_set_cap(recorder, 500000);
    scribe = scribe_create(recorder);
    flight =
        flight_create(&(struct flight_plan){&conditions, SECOND / 4, false, count_announcement},
                      &session, scribe);
    for (int64_t look = 4; look <= 80; look++) {
        const int64_t now_ns = look * SECOND / 4;
        struct update *const update = new_update(1, look, 1);
        const struct path *const path = path_named(NULL, "request");
        update->snapshot.time_ns = update->snapshot.until_ns = now_ns;
        vec_push(&update->batches, (struct span_batch){1, .span_count = QUICK});
        for (int64_t i = QUICK; i > 0; i--)
            vec_push(&update->spans, (struct span){path, now_ns - i - 1, now_ns - i, .origin = 1});
        if (look == 40) {
            vec_push(&update->batches, (struct span_batch){1, TIERS - 1, {0}, QUICK, 1});
            vec_push(&update->spans, (struct span){path, now_ns - SECOND / 5, now_ns, .origin = 1});
        }
        give(update);
    }
    land();
    assert_is(ask("SELECT count(*) FROM timeline WHERE duration_ns > 1"), 1);
    assert_between(ask("SELECT count(*) FROM timeline"), QUICK, 10 * QUICK);
    assert_is(ask("SELECT (SELECT count(*) FROM timeline) + spans FROM missing"), 77 * QUICK + 1);
}

Test(flight, names_are_freed_once_they_are_written_and_no_sooner)
{
    enum { VALUES = 4000, LOOKS = 30 };
    cr_assert(conditions_add(&conditions, "request>100ms"));
    recorder = start_file("r.db");
    scribe = scribe_create(recorder);
    flight =
        flight_create(&(struct flight_plan){&conditions, 3 * SECOND, false, count_announcement},
                      &session, scribe);
    for (int64_t second = 1; second <= LOOKS; second++) {
        struct update *const update = look_at(second, second == 20 ? SECOND / 2 : 5);
        const struct path *const request = update->spans.items->path;
        update->spans.items->path = path_named(NULL, text("span %d", (int)second));
        vec_push(&update->spans, *update->spans.items)->path = request;
        update->batches.items->span_count = 2;
        for (int64_t i = second * VALUES; i < (second + 1) * VALUES; i++)
            add_instances(update,
                          path_of(request, KIND_GROUP, "order", format_word("%ld", (long)i).text),
                          1, 5);
        give(update);
        cr_assert(!scribe_holds_paths(scribe));
        catalog_collect(&session.catalog);
        assert_between(map_count(&session.catalog.paths), 0, 10 * VALUES);
    }
    land();
    assert_is(ask("SELECT count(DISTINCT name) FROM facet WHERE domain = 'order'"), VALUES * LOOKS);
    cr_assert_str_eq(query("r.db", "SELECT group_concat(substr(name, 6), ' ') FROM timeline "
                                   "WHERE name != 'request'"),
                     "15 16 17 18 19 20 21 22");
}

Test(flight, many_rows_are_written_less_often_until_the_program_rests)
{
    cr_assert(conditions_add(&conditions, "deadlock"));
    recorder = start_file("r.db");
    scribe = scribe_create(recorder);
    flight = flight_create(&(struct flight_plan){&conditions, SECOND, true, count_announcement},
                           &session, scribe);
    for (int64_t second = 1; second <= 15; second++) {
        struct update *const update = new_update(1, second, 1);
        for (int i = 0; i < 60 && second <= 12; i++)
            add_instances(update, path_named(NULL, text("%d", i)), 1, 5);
        give(update);
    }
    land();
    cr_assert_str_eq(query("r.db", "SELECT group_concat(time_ns / 1000000000, ' ') FROM moment"),
                     "1 6 11 13 15");
    assert_is(ask("SELECT sum(count) FROM task_total"), 12 * 60);
}

Test(flight, a_deadlock_and_a_starved_task_fire_once_each)
{
    cr_assert(conditions_add(&conditions, "starved"));
    take_off("deadlock");
    for (int64_t second = 1; second <= 30; second++) {
        struct update *const update = look_at(second, SECOND);
        update->changes.items->totals.measures =
            (union measures){.measured_ns = SECOND, .ready_ns = second >= 10 ? SECOND / 2 : 0};
        update->snapshot.threads.items->holder_tid = second >= 20 ? 2 : 0;
        vec_push(&update->snapshot.threads, (struct thread_state){2, 2, .holder_tid = 1});
        give(update);
    }
    land();
    cr_assert_str_eq(query("r.db", "SELECT condition, time_ns / 1000000000, count FROM trigger"),
                     "starved|10|1\ndeadlock|20|1");
}
