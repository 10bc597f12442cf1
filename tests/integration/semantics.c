/* The calls mean what Intel's header and documentation say. */
#include "integration/both.h"
#include "support/outputs.h"

SUITE(semantics);

/* A millisecond, less the error in the TSC's rate. */
#define MS INT64_C(999000)

BOTH(semantics, events_nest)
{
    json_t *const process = RUN("event eX; sleep 30; event eX; sleep 5; event_end eX; sleep 30;"
                                "event_end eX; event_end eX");
    json_t *const event = row(process, "e");
    assert_is(number(event, "count"), 2);
    assert_between(number(event, "min_ns"), 5 * MS, number(event, "max_ns") - 60 * MS);
    assert_no_warnings(process);
}

BOTH(semantics, an_event_started_in_a_pause_closes_no_other)
{
    json_t *const event =
        row(RUN("event eX; pause; event eX; event_end eX; resume; sleep 20; event_end eX"), "e");
    assert_is(number(event, "count"), 1);
    cr_assert_geq(number(event, "min_ns"), 20 * MS);
}

BOTH(semantics, events_that_never_end_are_instants)
{
    json_t *const event = row(RUN("40* event eX; event eX; sleep 5; event_end eX"), "e");
    assert_is(number(event, "count"), 41);
    assert_is(number(event, "p90_ns"), 0);
    cr_assert_geq(number(event, "max_ns"), 5 * MS);

    json_t *const trace =
        consume("read_trace", "itt-top report -f trace -- %s '200* event eX; marker d m'", script);
    assert_between(count_matching(trace, "events", "name", "e"), 199, 200);
    assert_is(warning_count(RUN("65* event eX; 65* event_end eX"), "depth_limit"), 1);

    json_t *const deep = RUN("101* event eX; 101* event_end eX");
    assert_is(count_of(deep, "e"), 101);
    assert_has(string(the_one(deep, "warnings", "code", "depth_limit"), "message"),
               "more than 64 deep all count");
}

BOTH(semantics, repeated_begins_and_ends_of_regions_and_frames_are_ignored)
{
    json_t *const process = RUN("2* region d r 1; region_end d 1; region d r 1; 2* region_end d 1;"
                                "2* frame f 1; 2* frame_end f 1");
    assert_is(count_of(process, "r"), 2);
    assert_is(count_of(process, "f"), 1);
    assert_is(sum_of(process, NULL, "open_count"), 0);
    assert_no_warnings(process);
}

BOTH(semantics, a_name_has_one_handle_before_and_after_the_handshake)
{
    assert_is(accounted_for(only_process(report("-- %s early_handle", CORNERS))), 1);
}

BOTH(semantics, the_slowest_instance_with_metadata_is_kept_beside_a_slower_one_without)
{
    json_t *const process = RUN(NS_CLOCK "begin_ex d a 1 0; end_ex d 1 900;"
                                         "begin_ex d a 1 0; note d k v; end_ex d 1 500;"
                                         "begin_ex d a 1 0; note d k w; end_ex d 1 100");
    cr_assert_str_eq(slowest_metadata(process, "a"), "k=v");
    assert_is(number(json_object_get(row(process, "a"), "slowest"), "duration_ns"), 500);
}

BOTH(semantics, numbers_have_all_their_digits_in_any_locale)
{
    /* A locale of numbers alone is quick to compile. localedef warns of the missing categories,
     * and glibc leaks its copy of LOCPATH. */
    run("printf 'LC_NUMERIC\\ndecimal_point \",\"\\nthousands_sep \"\"\\ngrouping -1\\n"
        "END LC_NUMERIC\\n' > source && localedef -c -i ./source ./comma");
    cr_assert_str_eq(run_ok("ASAN_OPTIONS=detect_leaks=0 LOCPATH=$PWD itt-top report -f json -o "
                            "report -- %s numbers comma",
                            CORNERS),
                     "1,5\n");
    cr_assert_str_eq(slowest_metadata(parse(run_ok("cat report")), "job"),
                     "k=1.5,1234567.891,0.30000000000000004; f=0.1; 1.50");
}

BOTH(semantics, an_unknown_scope_is_the_task_and_a_count_of_zero_adds_nothing)
{
    cr_assert_str_eq(slowest_metadata(report("-- %s scopes", CORNERS), "job"), "n=7; s=text");
}

BOTH(semantics, metadata_of_another_domain_never_displaces_a_tasks_own)
{
    json_t *const process = RUN("begin d a; 8* numbers OMP%20Metadata loop; note d k v; end d;"
                                "begin d b; note e x y; note d k v; end d;"
                                "begin d c; note d first 1; 200* note e x y; note d last 2; end d");
    cr_assert_str_eq(slowest_metadata(process, "a"), "k=v");
    cr_assert_str_eq(slowest_metadata(process, "b"), "x=y; k=v");
    assert_has(slowest_metadata(process, "c"), "first=1; x=y; ");
    assert_has(slowest_metadata(process, "c"), "; last=2");
}

BOTH(semantics, counters_stop_at_detach)
{
    json_t *const process = RUN("inc d n 2; pause; inc d n; detach; inc d n; set d n 1 9; inc d m");
    assert_is(length(process, "counters"), 1);
    assert_is(number(element(process, "counters", 0), "value"), 3);
}

/* The consumer checks that the X events of a thread nest. */
BOTH(semantics, tasks_with_given_times_are_nested_if_they_nest)
{
    json_t *const trace =
        consume("read_trace", "itt-top report -f trace -- %s given_times", CORNERS);
    assert_is(count_matching(trace, "events", "name", "nests", "ph", "X"), 9);
    assert_is(count_matching(trace, "events", "name", "plain", "ph", "X"), 6);
    assert_is(count_matching(trace, "events", "name", "crosses", "ph", "b"), 9);
}

BOTH(semantics, a_domain_with_brackets_is_chosen_alike_by_collector_and_viewer)
{
    const char *const commands = "begin gpu[0] a; end gpu[0]; begin cpu b; end cpu";
    json_t *const collected = parse(
        run_ok("ITT_TOP_DOMAINS='gpu[0]' itt-top report -f json -- %s '%s'", script, commands));
    json_t *const shown = report("--domain 'gpu[0]' -- %s '%s'", script, commands);
    assert_is(count_of(collected, "a") + count_of(shown, "a"), 2);
    assert_is(length(collected, "tasks") + length(shown, "tasks"), 2);
}

BOTH(semantics, spans_keep_their_metadata_at_a_thousand_a_poll)
{
    run_ok("itt-top record -d 1h -o tags.db -- %s '1000* begin d slow, note d k %0250d#, sleep 0, "
           "end d;"
           "1000* open d any 1, note d k # 1, close d 1'",
           script, 0);
    cr_assert_str_eq(query("tags.db", "select count(distinct metadata) from timeline"), "2000");
}

BOTH(semantics, a_flood_of_short_tasks_is_counted_and_keeps_its_slowest_metadata)
{
    /* The last task ends an hour later on a user clock, so no delay can make another the slowest.
     */
    json_t *const process = RUN("clock 1 1 0; 30000* begin d a, note d k #, end d;"
                                "begin d a; note d k last; end_ex d 1 3600");
    assert_is(count_of(process, "a"), 30001);
    cr_assert_str_eq(slowest_metadata(process, "a"), "k=last");
    assert_no_warnings(process);
}

Test(semantics, a_threads_cpu_time_counts_from_its_first_call)
{
    require_intel();
    /* The program spins for 250 ms first. /proc counts in steps of 10 ms. */
    json_t *const ended = element(only_process(report("-- corners-intel late")), "threads", 0);
    assert_between(number(ended, "cpu_ns"), 0, 100 * MS);

    struct target *const target = target_start("itt-top exec corners-intel late wait");
    target_read_line(target);
    json_t *const alive = element(only_process(report("-p %d", target->pid)), "threads", 0);
    assert_between(number(alive, "cpu_ns"), 0, 100 * MS);
}
