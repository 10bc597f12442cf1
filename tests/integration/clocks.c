/* User clocks, which also make durations exact; and the collector's own clocks. */
#include "integration/both.h"
#include "segment/ticks.h"
#include "support/outputs.h"

SUITE(clocks);

BOTH(clocks, durations_are_exact)
{
    json_t *const process =
        RUN("clock 1 1000000 500;"
            "begin_ex d a 1 1000; begin_ex d b 1 1010; end_ex d 1 1040; end_ex d 1 1100;"
            "begin_ex d a 1 100; end_ex d 1 400");
    json_t *const a = row(process, "a");
    assert_is(number(a, "total_ns"), 400000);
    assert_is(number(a, "self_ns"), 370000);
    assert_is(number(a, "mean_ns"), 200000);
    assert_is(number(a, "min_ns"), 100000);
    assert_is(number(a, "max_ns"), 300000);
    assert_is(number(a, "clock"), 1);
    assert_no_warnings(process);
}

BOTH(clocks, percentiles_are_within_seven_percent)
{
    json_t *const a = row(RUN(NS_CLOCK "10000* begin_ex d a 1 0, end_ex d 1 #000"), "a");
    assert_between(number(a, "p50_ns"), 4650000, 5350000);
    assert_between(number(a, "p90_ns"), 8370000, 9630000);
    assert_between(number(a, "p99_ns"), 9207000, 10000000);
    assert_is(number(a, "total_ns"), 50005000000);
}

BOTH(clocks, a_reset_asks_the_clock_again)
{
    json_t *const process =
        RUN("clock 1 1000 0; begin_ex d slow 1 0; end_ex d 1 5; clock 1 1000000 0;"
            "begin_ex d unreset 1 0; end_ex d 1 5; reset; begin_ex d fast 1 0; end_ex d 1 5");
    assert_is(number(row(process, "slow"), "total_ns"), 5000000);
    assert_is(number(row(process, "unreset"), "total_ns"), 5000000);
    assert_is(number(row(process, "fast"), "total_ns"), 5000);
}

BOTH(clocks, each_clock_nests_only_with_itself)
{
    json_t *const process = RUN(
        NS_CLOCK "clock 2 1000000000 0; begin d host; begin_ex d gpu 1 0;"
                 "begin_ex d other 2 0; begin d inner; end d; begin_ex d step 1 5; end_ex d 1 7;"
                 "end_ex d 2 9; end_ex d 1 9000000000; end d");
    assert_is(count_of(process, "host/inner"), 1);
    assert_is(number(row(process, "gpu"), "self_ns"), 8999999998);
    assert_is(number(row(process, "other"), "clock"), 2);
    assert_is(number(row(process, "host"), "self_ns"),
              number(row(process, "host"), "total_ns") -
                  number(row(process, "host/inner"), "total_ns"));
}

BOTH(clocks, a_task_on_two_clocks_is_measured_on_the_common_timeline)
{
    /* The user clock reads 10 s when it is made. */
    json_t *const process =
        RUN("begin d warm; sleep 50; end d; clock 1 1000 10000; begin_ex d back 1 9000; end d;"
            "begin d forth; end_ex d 1 12000");
    const int64_t slack = number(process, "elapsed_ns") - 50000000 + 2000000;
    assert_between(number(row(process, "back"), "total_ns"), 1000000000, 1000000000 + slack);
    assert_between(number(row(process, "forth"), "total_ns"), 2000000000 - slack, 2002000000);
}

BOTH(clocks, a_bad_clock_gives_zero_and_a_warning)
{
    json_t *const process =
        RUN(NS_CLOCK "clock 2 0 0; begin_ex d back 1 50; end_ex d 1 40;"
                     "begin_ex d still 2 1; end_ex d 2 9; begin_ex d ticks 0 9; end_ex d 0 1");
    assert_is(sum_of(process, NULL, "count"), 3);
    assert_is(sum_of(process, NULL, "total_ns"), 0);
    assert_is(warning_count(process, "bad_clock"), 3);
}

BOTH(clocks, totals_saturate)
{
    json_t *const a = row(RUN("clock 1 1 0; 5* begin_ex d a 1 0, end_ex d 1 8000000000"), "a");
    assert_is(number(a, "count"), 5);
    assert_is(number(a, "total_ns"), INT64_MAX);
}

Test(clocks, the_null_clock_counts_in_the_collectors_ticks)
{
    json_t *const process =
        only_process(parse(run_ok("ITT_TOP_CLOCK=monotonic itt-top report -f json -- script "
                                  "'begin_ex d a 0 1000; end_ex d 0 3500'")));
    assert_is(number(row(process, "a"), "total_ns"), 2500);
    cr_assert(json_is_null(json_object_get(row(process, "a"), "clock")));
}

/* The test reads the clock on both sides of the task's begin and of its end. */
Test(clocks, both_clocks_agree_with_the_system_clock)
{
    static const char *const settings[] = {"", "ITT_TOP_CLOCK=monotonic"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        struct target *const target = target_start("env %s itt-top exec script", settings[i]);
        script_do(target, "begin d warm; end d");
        const int64_t before_begin = clock_read_ns(CLOCK_MONOTONIC);
        script_do(target, "begin d a");
        const int64_t after_begin = clock_read_ns(CLOCK_MONOTONIC);
        script_do(target, "sleep 500");
        const int64_t inner = clock_read_ns(CLOCK_MONOTONIC) - after_begin;
        script_do(target, "end d");
        const int64_t outer = clock_read_ns(CLOCK_MONOTONIC) - before_begin;

        assert_between(number(row(report("-p %d", target->pid), "a"), "total_ns"),
                       inner - inner / 1000, outer + outer / 1000);
    }
}

static void require_time_namespaces(void)
{
    require(run("unshare -T --monotonic 1 -f true").status == 0,
            "permission to make time namespaces");
}

/* A marker on the ordinary clock and one on a user clock are made at nearly the same moment. */
Test(clocks, times_are_right_when_target_or_viewer_is_in_a_time_namespace)
{
    require_time_namespaces();
    static const char *const lines[] = {
        "itt-top report -f %s -- unshare -T --monotonic 86400 -f",
        "unshare -T --monotonic 86400 -f itt-top report -f %s --",
        "unshare -T --monotonic 86400 -f itt-top report -f %s -- unshare -T --monotonic 500 -f"};
    const char *const target = "script 'marker d own; " NS_CLOCK "marker_ex d user 1 0; sleep 50'";
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        const int at = (int)strcspn(lines[i], "%");
        const char *const after = lines[i] + at + 2;
        int64_t start_ns = clock_read_ns(CLOCK_MONOTONIC);
        json_t *const process = only_process(
            parse(run_ok("ITT_TOP_CLOCK=monotonic %.*sjson%s %s", at, lines[i], after, target)));
        assert_between(number(process, "elapsed_ns"), 50000000,
                       clock_read_ns(CLOCK_MONOTONIC) - start_ns);

        start_ns = clock_read_ns(CLOCK_MONOTONIC);
        json_t *const trace = consume("read_trace", "%.*strace%s %s", at, lines[i], after, target);
        assert_between(number(the_one(trace, "events", "name", "user"), "begin_ns") -
                           number(the_one(trace, "events", "name", "own"), "begin_ns"),
                       -1000000, clock_read_ns(CLOCK_MONOTONIC) - start_ns);
    }
}

Test(clocks, a_process_whose_boot_time_is_set_back_is_found_by_its_pid)
{
    require_time_namespaces();
    struct target *const target = target_start("itt-top exec unshare -T --boottime -20 -f script");
    script_do(target, "begin d a; end d");
    assert_is(count_of(report("-p %d", target->pid), "a"), 1);
}
