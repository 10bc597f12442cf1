/*
 * A task's time is split into running, ready and blocked. The tests hold on a busy machine: work is
 * a fixed amount of CPU time, sleeps give lower bounds, and other bounds come from what the program
 * measured itself.
 */
#include "integration/both.h"

SUITE(waits);

#define MS INT64_C(1000000)

/* The start of a shell line that may run ./causes, and does so without privilege. */
static const char *causes_user(void)
{
    run_ok("cp \"$BUILD\"/tests/programs/causes .");
    return as_plain_user();
}

static json_t *run_cause(const char *cause)
{
    run_ok("%s itt-top report -f json -o report -- ./causes %s >measured", causes_user(), cause);
    return only_process(parse(run_ok("cat report")));
}

/* What the program itself measured for its tasks of this name, in the last run_cause. */
static int64_t measured(const char *name, const char *key)
{
    return number(json_object_get(parse(run_ok("cat measured")), name), key);
}

static int64_t figure(json_t *process, const char *path, const char *key)
{
    json_t *const found = row(process, path);
    assert_is(number(found, "cpu_ns") + number(found, "ready_ns") + number(found, "blocked_ns"),
              number(found, "total_ns"));
    return number(found, key);
}

static bool is_unknown(json_t *process, const char *path)
{
    return json_is_null(json_object_get(row(process, path), "cpu_ns"));
}

static void check_mixed(json_t *process)
{
    const int64_t cpu_ns = measured("compute", "cpu_ns");
    cr_assert_geq(cpu_ns, 50 * MS);
    assert_between(figure(process, "request/compute", "cpu_ns"), cpu_ns - MS, cpu_ns + 6 * MS);
    assert_is(figure(process, "request/compute", "blocked_ns"), 0);
    assert_between(figure(process, "request/sleep", "cpu_ns"), 0, 5 * MS);
    const int64_t blocked_ns = measured("sleep", "blocked_ns");
    cr_assert_geq(figure(process, "request/sleep", "blocked_ns"), 45 * MS);
    assert_between(figure(process, "request/sleep", "blocked_ns"), blocked_ns - 5 * MS,
                   blocked_ns + 5 * MS);
    assert_is(figure(process, "request", "blocked_ns"),
              figure(process, "request/sleep", "blocked_ns"));
}

Test(waits, computing_runs_and_sleeping_is_blocked)
{
    check_mixed(run_cause("mixed"));
}

Test(waits, on_the_monotonic_clock)
{
    setenv("ITT_TOP_CLOCK", "monotonic", 1);
    check_mixed(run_cause("mixed"));
}

Test(waits, rare_stalls_among_millions_land_on_their_task)
{
    json_t *const process = run_cause("rare_stall");
    cr_assert_geq(figure(process, "guilty", "blocked_ns"), 75 * MS);
    cr_assert_geq(figure(process, "brief", "blocked_ns") + figure(process, "brief", "ready_ns"),
                  MS / 6);
    assert_is(figure(process, "innocent", "blocked_ns"), 0);
}

Test(waits, short_naps_are_not_charged_to_a_neighbour)
{
    json_t *const process = run_cause("short_naps");
    assert_is(figure(process, "all/compute", "blocked_ns"), 0);
    assert_is(figure(process, "all/compute long", "blocked_ns"), 0);
    cr_assert_geq(figure(process, "all/nap", "blocked_ns"), 6000 * 45000L);
    cr_assert_geq(figure(process, "all", "blocked_ns"), figure(process, "all/nap", "blocked_ns"));

    /* The estimates add up to what the kernel counted for the whole thread. */
    const int64_t cpu_ns = number(element(process, "threads", 0), "cpu_ns");
    assert_between(figure(process, "all", "cpu_ns"), cpu_ns * 8 / 10, cpu_ns * 12 / 10);
}

Test(waits, a_rival_on_the_same_core_starves)
{
    json_t *const process = run_cause("starved");
    const int64_t cpu_ns = measured("victim", "cpu_ns"),
                  blocked_ns = measured("both", "blocked_ns");
    cr_assert_geq(cpu_ns, 60 * MS);
    assert_between(figure(process, "victim", "cpu_ns"), cpu_ns - MS, cpu_ns + 6 * MS);
    cr_assert_geq(figure(process, "victim", "ready_ns"), 120 * MS);
    assert_is(figure(process, "victim", "blocked_ns"), 0);
    cr_assert_geq(figure(process, "both", "ready_ns"), 100 * MS);
    cr_assert_geq(figure(process, "both", "blocked_ns"), 90 * MS);
    assert_between(figure(process, "both", "blocked_ns"), blocked_ns - 10 * MS,
                   blocked_ns + 10 * MS);
    cr_assert_geq(number(element(process, "threads", 0), "ready_ns"), 220 * MS);
    assert_is(warning_count(process, "starved"), 1);
    assert_is(warning_count(process, "stuck"), 0);
}

Test(waits, page_faults_are_counted)
{
    json_t *const process = run_cause("faults");
    assert_between(figure(process, "all/touch", "page_faults"), 4000, 4100);
    assert_between(figure(process, "all/compute", "page_faults"), 0, 50);
    cr_assert_geq(figure(process, "all", "page_faults"),
                  figure(process, "all/touch", "page_faults"));
}

Test(waits, page_faults_of_short_tasks_are_estimated)
{
    /* A sanitized collector's own readings cause page faults. */
    skip_under_sanitizers();
    json_t *const process = run_cause("small_faults");
    assert_between(figure(process, "touch", "page_faults"), 300000, 500000);
    assert_between(figure(process, "compute", "page_faults"), 0, 20000);
}

Test(waits, exited_threads_keep_their_split_when_their_slots_are_reused)
{
    json_t *const process = run_cause("many_threads");
    cr_assert_geq(figure(process, "ended", "blocked_ns"), 90 * MS);
    cr_assert_geq(figure(process, "left open", "blocked_ns"), 90 * MS);
    cr_assert_geq(number(element(process, "threads", 1), "ready_ns"), 0);
}

static void check_open(json_t *process)
{
    const int64_t hang_ns = figure(process, "outer/hang", "total_ns");
    assert_between(figure(process, "outer/hang", "cpu_ns"), 0, 20 * MS);
    cr_assert_geq(figure(process, "outer/hang", "blocked_ns"), hang_ns / 2);
    assert_between(figure(process, "outer", "cpu_ns"), 19 * MS, 45 * MS);
    cr_assert_geq(figure(process, "spin", "cpu_ns"), 100 * MS);
    assert_between(figure(process, "spin", "blocked_ns"), 0,
                   figure(process, "spin", "total_ns") / 5);
}

static json_t *await_spin(void)
{
    json_t *process;
    WAIT_UNTIL(find_row(process = only_process(report("--all")), "spin") &&
               figure(process, "spin", "cpu_ns") > 150 * MS);
    return process;
}

Test(waits, an_open_hang_is_blocked_and_an_open_spin_runs)
{
    struct target *const target =
        target_start("%s itt-top exec ./causes stays_open", causes_user());
    target_read_line(target);
    json_t *const process = await_spin();
    check_open(process);
    cr_assert_geq(figure(process, "spin", "page_faults"), 4000);
    cr_assert_neq(number(thread_named(process, "spinner"), "cpu_ns") % (10 * MS), 0);
}

Test(waits, open_tasks_in_another_pid_namespace)
{
    require(run("unshare -rpf true").status == 0, "user and PID namespaces");
    target_read_line(target_start("unshare -rpf --kill-child itt-top exec causes stays_open"));
    check_open(await_spin());
}

Test(waits, tasks_that_are_open_at_the_exit)
{
    json_t *const process =
        only_process(report("-- script '@1 begin d idle; await_sleep 1; begin d a; sleep 50'"));
    cr_assert_geq(figure(process, "a", "blocked_ns"), 45 * MS);
    cr_assert_geq(figure(process, "idle", "blocked_ns"), 45 * MS);
}

Test(waits, a_task_left_open_by_a_kill_with_no_viewer_has_no_split)
{
    run("itt-top exec script '@1 begin d unseen; begin d a; sleep 50; end d; kill'");
    json_t *const process = only_process(report("--all"));
    cr_assert_geq(figure(process, "a", "blocked_ns"), 45 * MS);
    cr_assert(is_unknown(process, "unseen"));
}

Test(waits, a_forked_child_starts_afresh)
{
    json_t *const document =
        report("-- script 'begin d a; sleep 20; fork; begin d a; sleep 40; end d; exit; end d'");
    json_t *const child = element(document, "processes", 1);
    cr_assert_geq(figure(child, "a", "blocked_ns"), 35 * MS);
    assert_between(figure(child, "a", "cpu_ns"), 1, 10 * MS);
}

BOTH(waits, only_nested_tasks_on_the_ordinary_clock_have_a_split)
{
    json_t *const process =
        RUN(NS_CLOCK "open d overlapped 1; begin_ex d user 1 0; sleep 2; end_ex d 1 9; close d 1;"
                     "begin_ex d afterwards 0 1000; end_ex d 0 9000000;"
                     "begin d a; begin e b; sleep 20; end d; sleep 20; end e");
    cr_assert(is_unknown(process, "overlapped") && is_unknown(process, "user") &&
              is_unknown(process, "afterwards"));
    cr_assert_geq(figure(process, "a", "blocked_ns"), 18 * MS);
    cr_assert_geq(figure(process, "a/b", "blocked_ns"),
                  figure(process, "a", "blocked_ns") + 18 * MS);
}

Test(waits, can_be_turned_off)
{
    json_t *const process =
        only_process(parse(run_ok("ITT_TOP_CPU=0 itt-top report -f json -- script 'begin d a; "
                                  "sleep 5; end d; begin d b; sleep 5'")));
    cr_assert(is_unknown(process, "a") && is_unknown(process, "b"));
    assert_no_warnings(process);
}

Test(waits, a_parent_gets_no_wait_that_follows_its_childs_time_slice)
{
    json_t *const parent = row(run_cause("empty_parent"), "parent");
    assert_between(number(parent, "self_ns"), 0, number(parent, "total_ns") / 20);
}

#define OTHER_KERNEL "env LD_PRELOAD=$BUILD/tests/programs/other-kernel.so OTHER_KERNEL="

Test(waits, are_unknown_where_the_kernel_counts_no_switches)
{
    skip_under_sanitizers();
    cr_assert(is_unknown(
        only_process(report("-- " OTHER_KERNEL "gvisor script 'begin d a; sleep 20; end d'")),
        "a"));
}

static void require_tsc(void)
{
    skip_under_sanitizers();
    if (run("grep -x tsc /sys/devices/system/clocksource/*/current_clocksource").status != 0)
        cr_skip_test("only the TSC counts during a suspend");
}

Test(waits, a_suspend_is_no_wait_and_spoils_no_later_one)
{
    require_tsc();
    json_t *const process =
        only_process(report("-- " OTHER_KERNEL "suspends script 'begin d across; sleep 1000; end d;"
                            "@1 begin d later; await_sleep 1; sleep 50; @1 end d'"));
    cr_assert(is_unknown(process, "across"));
    cr_assert_geq(figure(process, "later", "blocked_ns"), 45 * MS);
    assert_between(figure(process, "later", "cpu_ns"), 1, 10 * MS);
}

Test(waits, a_task_that_is_still_open_after_a_suspend_has_no_split)
{
    require_tsc();
    script_do(script_start("begin d a"), "sleep 150");
    cr_assert_not(is_unknown(only_process(report("--all")), "a"));
    cr_assert(is_unknown(
        only_process(parse(run_ok(OTHER_KERNEL "resumed itt-top report -f json --all"))), "a"));
}

Test(waits, sleeps_are_unknown_on_threads_beyond_the_share_of_descriptors)
{
    json_t *const process =
        only_process(report("-- prlimit --nofile=256 script \"$(printf '@%%d begin d a;' {1..32})"
                            "@33 begin d b; await_sleep 33; sleep 20; @33 end d\""));
    cr_assert_geq(figure(process, "a", "blocked_ns"), 15 * MS);
    cr_assert(is_unknown(process, "b"));
}
