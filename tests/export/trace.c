/* Chrome traces. The consumer checks of each that its events nest and pair. */
#include <signal.h>

#include "export/format.h"
#include "support/outputs.h"

SUITE(trace);

static json_t *trace_of(const char *source)
{
    return consume("read_trace", "itt-top report -f trace %s", source);
}

static json_t *argument(json_t *event, const char *key)
{
    return json_object_get(json_object_get(event, "args"), key);
}

static int64_t end_of(json_t *event)
{
    return number(event, "begin_ns") + number(event, "duration_ns");
}

static void assert_every_kind(json_t *trace)
{
    json_t *const request =
        the_one(trace, "events", "name", "request", "ph", "X", "thread", "main");
    json_t *const queries = matching(trace, "events", "name", "query", "ph", "X");
    assert_is(json_array_size(queries), 3);
    assert_between(number(json_array_get(queries, 0), "begin_ns"), number(request, "begin_ns"),
                   end_of(request));
    assert_has(json_string_value(argument(request, "metadata")), "/cart");

    the_one(trace, "events", "name", "upload", "ph", "b", "thread", "main", "end_thread", "helper");
    the_one(trace, "events", "name", "mark", "ph", "i");
    the_one(trace, "events", "name", "video", "ph", "b");
    the_one(trace, "events", "name", "phase", "ph", "b");
    assert_between(number(the_one(trace, "events", "name", "kernel"), "duration_ns"), 249999,
                   250001);
    cr_assert(json_is_true(argument(the_one(trace, "events", "name", "waiting"), "open")));
    cr_assert(json_is_true(argument(the_one(trace, "events", "name", "pending"), "open")));

    json_t *const values = matching(trace, "events", "name", "items", "ph", "C");
    assert_is(
        json_integer_value(argument(json_array_get(values, json_array_size(values) - 1), "app")),
        42);
    cr_assert(json_is_true(json_object_get(trace, "complete")));
}

Test(trace, of_a_command)
{
    assert_every_kind(trace_of(text("-- script '%s'", every_kind)));
}

Test(trace, of_a_live_process)
{
    script_start(every_kind);
    assert_every_kind(trace_of(""));
}

Test(trace, of_a_recording)
{
    assert_every_kind(trace_of(FIXTURE));
}

Test(trace, of_nothing)
{
    assert_is(length(trace_of(""), "events"), 0);
}

Test(trace, of_a_busy_process_over_many_polls)
{
    struct target *const reporter =
        target_start("itt-top report -f trace -o t.json --demo -d 10ms --duration 1h");
    WAIT_UNTIL(run("test $(grep -c query .t.json.*) -gt 30").status == 0);
    assert_is(target_finish(reporter, SIGTERM), 0);
    cr_assert(count_matching(consume("read_trace", "cat t.json"), "events", "name", "query") > 0);
}

/* The viewer frees unused paths as it runs, and may then save a trace. */
Test(trace, of_a_session_that_has_freed_paths)
{
    static char empty[] = "";
    const struct identity identity = {.id = 1,
                                      .pid = 1,
                                      .begin_ns = 1,
                                      .host = empty,
                                      .name = empty,
                                      .label = empty,
                                      .domains = empty,
                                      .bad_settings = empty};
    struct session session;
    struct window window;
    session_init(&session);
    catalog_path(&session.catalog,
                 &(struct path_key){.domain = "d", .name = "unused", .kind = KIND_TASK});
    session.catalog.is_collection_due = true;
    catalog_collect(&session.catalog);
    cr_assert_null(catalog_path_with_id(&session.catalog, 1));

    window_open(&window, &session);
    struct report written = {.out = fopen("t.json", "we"), .window = &window};
    stream_trace(&written, &(struct update){.identity = &identity});
    format_write(format_named("trace"), &written, NULL);
    fclose(written.out);
    assert_is(length(consume("read_trace", "cat t.json"), "events"), 0);
    map_free(&written.memo);
    window_close(&window);
    session_free(&session);
}

Test(trace, tasks_that_end_out_of_order_still_nest)
{
    json_t *const trace =
        trace_of("-- script 'begin c outer; begin a first; sleep 1; begin b second;"
                 "sleep 1; end a; sleep 1; begin a third; end a; end b; end c'");
    assert_is(length(trace, "events"), 4);
    json_t *const first = the_one(trace, "events", "name", "first");
    json_t *const second = the_one(trace, "events", "name", "second");
    assert_between(end_of(first), number(second, "begin_ns") + 1, end_of(second) - 1);
}

Test(trace, says_how_many_spans_are_missing)
{
    script_start("100000* begin d tiny, end d");
    json_t *const trace = trace_of("");
    const int64_t missing = number(trace, "spans_missing");
    cr_assert(json_is_false(json_object_get(trace, "complete")));
    cr_assert(count_matching(trace, "events", "name", "spans missing") > 0);
    assert_is(missing + (int64_t)count_matching(trace, "events", "name", "tiny"), 100000);
}

Test(trace, filters_keep_ancestors)
{
    json_t *const trace = trace_of("--task query " FIXTURE);
    assert_is(length(trace, "events"), 4);
    the_one(trace, "events", "name", "request");
    assert_is(count_matching(trace_of("--thread helper " FIXTURE), "events", "ph", "X"), 1);
}

static void assert_in_order(json_t *trace)
{
    json_t *const early = the_one(trace, "events", "name", "early");
    assert_between(number(early, "duration_ns"), 4900000,
                   number(the_one(trace, "events", "name", "late"), "begin_ns"));
}

Test(trace, starts_with_the_earliest_process_whichever_is_read_first)
{
    struct target *const older = script_start("");
    struct target *const younger = script_start("begin d early; sleep 5; end d");
    script_do(older, "begin d late; end d");
    assert_in_order(trace_of(""));

    run_ok("itt-top record --whole-life --duration 10ms -o 1.db -p %d", older->pid);
    run_ok("itt-top record --whole-life --duration 10ms -o 2.db -p %d", younger->pid);
    assert_in_order(trace_of("1.db 2.db"));
}

Test(trace, a_parent_comes_before_the_child_that_starts_with_it)
{
    struct target *const target = script_start("begin d outer; begin d middle; begin d inner");
    struct target *const recorder = target_start("itt-top record -d 20ms --skip 0 -o r.db");
    await_fresh_moment("r.db");
    for (int i = 0; i < 3; i++) {
        script_do(target, "end d");
        if (i == 0)
            await_fresh_moment("r.db");
    }
    await_fresh_moment("r.db");
    target_finish(recorder, SIGTERM);

    json_t *const events = matching(trace_of("r.db"), "events", "ph", "X");
    static const char *const names[] = {"outer", "middle", "inner"};
    assert_is(json_array_size(events), COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_is(number(json_array_get(events, i), "begin_ns"), 0);
        cr_assert_str_eq(string(json_array_get(events, i), "name"), names[i]);
    }
}

Test(trace, counters_of_one_name_and_two_types_stay_apart)
{
    run_ok("itt-top record -o r.db -- script 'inc d depth 3; set d depth 8 2.5'");
    json_t *const trace = trace_of("r.db");
    cr_assert(count_matching(trace, "events", "ph", "C", "name", "depth") > 0);
    cr_assert(count_matching(trace, "events", "ph", "C", "name", "depth (real)") > 0);
    const char *const metrics = run_ok("itt-top report -f prometheus -p %d",
                                       script_start("inc d depth 3; set d depth 8 2.5")->pid);
    assert_has(metrics, "name=\"depth\"} 3\n");
    assert_has(metrics, "name=\"depth (real)\"} 2.5\n");
}
