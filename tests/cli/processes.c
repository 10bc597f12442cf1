/* Finding processes: launched trees, -p, containers, and what dead processes leave. */
#include <signal.h>
#include <stdlib.h>

#include "integration/both.h"

SUITE(processes);

#define ONE_TASK "'begin d a; end d'"

static int segment_count(void)
{
    return (int)strtol(run_ok("ls $ITT_TOP_DIR | wc -l"), NULL, 10);
}

Test(processes, a_launcher_misses_no_process_and_leaves_nothing)
{
    json_t *const document =
        report("-d 50ms -- bash -c \"for i in \\$(seq 100); do script " ONE_TASK "; done;"
               "script 'begin d a; end d; exit 256'; script 'begin d a; end d; kill'; true\"");
    assert_is(length(document, "processes"), 102);
    assert_is(count_of(document, "a"), 102);
    cr_assert_str_eq(string(element(document, "processes", 101), "state"), "terminated");
    assert_is(segment_count(), 0);
}

Test(processes, an_exec_and_a_daemon_are_followed)
{
    json_t *const document = report("-- hostile daemon");
    assert_is(count_of(document, "before exec"), 1);
    assert_is(count_of(document, "in daemon"), 1);
    assert_is(count_of(document, "after exec"), 1);
    assert_is(length(document, "processes"), 3);
}

Test(processes, the_merged_tree_names_the_slowest_process)
{
    json_t *const document =
        report("-- bash -c \"for n in 1 9 2; do ITT_TOP_LABEL=\\$n script '" NS_CLOCK "' "
               "'begin_ex d a 1 0' \\\"end_ex d 1 \\${n}000\\\"; done\"");
    assert_is(number(row(document, "a"), "total_ns"), 12000);
    cr_assert_str_eq(string(row(document, "a"), "slowest_process"),
                     string(element(document, "processes", 1), "id"));
}

Test(processes, attaching_late_shows_the_whole_life_and_a_growing_age)
{
    struct target *const target = script_start("name main; 7* begin d a, end d; begin d forever");
    json_t *const first = only_process(report("-p %d", target->pid));
    json_t *const second = only_process(report(" "));
    assert_is(count_of(first, "a"), 7);
    assert_is(number(first, "pid"), target->pid);
    cr_assert_str_eq(string(first, "state"), "alive");
    cr_assert_gt(number(element(thread_named(second, "main"), "open", 0), "age_ns"),
                 number(element(thread_named(first, "main"), "open", 0), "age_ns"));
    assert_is(target_finish(target, 0), 0);
    assert_is(segment_count(), 0);
}

Test(processes, a_pid_brings_its_descendants_and_no_one_else)
{
    script_start("begin d unrelated");
    struct target *const shell =
        target_start("itt-top exec bash -c \"script 'begin d one; say ready; hang' & "
                     "bash -c \\\"script 'begin d two; say ready; hang'; true\\\" & wait\"");
    target_read_line(shell);
    target_read_line(shell);
    json_t *const document = report("-p %d", shell->pid);
    assert_is(length(document, "processes"), 2);
    assert_is(
        number(row(document, "one"), "open_count") + number(row(document, "two"), "open_count"), 2);
}

Test(processes, a_pid_is_found_in_any_directory)
{
    struct target *const target =
        target_start("itt-top exec --dir . script 'begin d a; say ready; hang'");
    target_read_line(target);
    assert_is(length(report(" "), "processes"), 0);
    assert_is(number(row(report("-p %d", target->pid), "a"), "open_count"), 1);
}

/* Gives the PID, as we know it, of a script that is PID 1 in namespaces of its own. */
static pid_t start_container(const char *setup, const char *name)
{
    require(run("unshare -mpf --mount-proc true").status == 0, "permission to make namespaces");
    struct target *const outer =
        target_start("unshare -mpf --mount-proc --kill-child bash -c \"%s exec itt-top exec script "
                     "'@1 begin d %s; say ready; hang'\"",
                     setup, name);
    target_read_line(outer);
    return (pid_t)strtol(run_ok("pgrep -P %d", outer->pid), NULL, 10);
}

Test(processes, a_pid_is_found_inside_a_container)
{
    const pid_t pid = start_container("mount -t tmpfs -o size=64m shm $ITT_TOP_DIR &&", "inside");
    assert_is(segment_count(), 0);
    json_t *const process = only_process(report("-p %d", pid));
    assert_is(number(process, "pid"), pid);
    assert_is(number(row(process, "inside"), "open_count"), 1);
    cr_assert_geq(number(element(process, "threads", 0), "cpu_ns"), 0);
}

Test(processes, two_containers_with_pid_one_share_a_directory)
{
    const pid_t first = start_container("", "first"), second = start_container("", "second");
    json_t *const document = report(" ");
    assert_is(number(element(document, "processes", 0), "pid"), first);
    assert_is(number(element(document, "processes", 1), "pid"), second);
    cr_assert_null(find_row(report("-p %d", second), "first"));
}

Test(processes, a_killed_process_keeps_its_last_state)
{
    struct target *const target =
        script_start("name main; 3* begin d a, end d; begin d outer; sleep 20; begin d inner");
    target_finish(target, SIGKILL);
    assert_is(length(report(" "), "processes"), 0);

    json_t *const process = only_process(report("--all"));
    cr_assert_str_eq(string(process, "state"), "terminated");
    cr_assert(json_is_true(json_object_get(process, "end_estimated")));
    assert_is(count_of(process, "a"), 3);
    cr_assert_geq(number(row(process, "outer"), "total_ns"), 19900000);
    assert_has(run_ok("itt-top report -p %d | grep 'main: outer > inner'", target->pid), ">=");
    assert_has(run_ok("itt-top list"), "terminated");
}

Test(processes, the_sweep_bounds_leftovers_and_keeps_a_crash_over_routine_exits)
{
    struct target *const live = script_start("begin d alive");
    run("itt-top exec script 'begin d crashed; kill'");
    run("itt-top exec script 'open d async 1; kill'");
    run_ok(
        "itt-top exec script 'begin d outer' \"$(yes 'fork; marker d m; exit 256;' | head -40)\"");
    assert_is(segment_count(), 1 + 16);

    json_t *const document = report("--all");
    assert_is(number(row(document, "crashed"), "open_count"), 1);
    assert_is(number(row(document, "async"), "open_count"), 1);
    assert_is(number(row(document, "alive"), "open_count"), 1);

    assert_has(run_ok("itt-top clean --dry-run"), "would remove");
    assert_is(segment_count(), 1 + 16);
    run_ok("touch $ITT_TOP_DIR/not-ours && itt-top clean");
    assert_is(segment_count(), 2);
    assert_is(length(report("-p %d", live->pid), "processes"), 1);
}

Test(processes, the_sweep_bounds_the_size_of_leftovers)
{
    run("for i in 1 2 3; do itt-top exec script 'name x; kill'; done");
    require(run("for f in $ITT_TOP_DIR/*; do fallocate -l 100M $f || exit; done").status == 0,
            "300 MB in /dev/shm");
    run_ok("itt-top list");
    assert_is(segment_count(), 2);
}

Test(processes, clean_leaves_what_a_launcher_has_yet_to_read)
{
    struct target *const launcher = target_start(
        "itt-top report -d 1h -o out -- bash -c \"script " ONE_TASK "; echo ready; read\"");
    target_read_line(launcher);
    assert_has(run_ok("itt-top clean"), "nothing to remove");
    assert_is(count_of(report("--all"), "a"), 1);
    target_finish(launcher, 0);
    assert_has(run_ok("cat out"), "a  [d]");
}

Test(processes, leftovers_take_a_small_share_of_a_small_directory)
{
    require(run("unshare -m true").status == 0, "permission to make namespaces");
    const char *const used =
        run_ok("unshare -m bash -c \"mount -t tmpfs -o size=512k x $ITT_TOP_DIR; "
               "for i in \\$(seq 16); do itt-top exec script 'begin d a; kill'; done; "
               "itt-top exec script 'name x'; df --output=pcent $ITT_TOP_DIR | tr -dc 0-9\"");
    assert_between(strtol(used, NULL, 10), 1, 13);
}

Test(processes, the_padding_of_a_title_is_no_argument)
{
    target_read_line(target_start("itt-top exec $BUILD/tests/cli/programs/offspring retitled"));
    assert_has(run_ok("itt-top list"), "  kv\n");
    target_read_line(target_start("itt-top exec script 'name x; say ready; hang' ''"));
    assert_has(run_ok("itt-top list"), "hang' ''\n");
}

Test(processes, long_labels_that_differ_only_at_their_end_stay_apart)
{
    json_t *const document = report(
        "-- bash -c \"for n in 1 2; do ITT_TOP_LABEL=%070d\\$n script " ONE_TASK "; done\"", 0);
    const char *const first = string(element(document, "processes", 0), "label");
    assert_has(first, "000 [cut ");
    cr_assert_str_neq(first, string(element(document, "processes", 1), "label"));
}
