/* What is counted, and what is not, as a collector wakes and goes back to standby. */
#include <signal.h>
#include <stdlib.h>

#include "standby/common.h"

SUITE(counting);

#define BEGIN_ALL(name, id)                                                                     \
    "begin d " name "; note d k v; open d " name "_o " id "; note d k v " id "; region d " name \
    "_r " id "; frame " name "_f; event " name "_e."
#define END_ALL(name, id) \
    "event_end " name "_e.; frame_end " name "_f; region_end d " id "; close d " id "; end d"

static void count_only_while_watched(const char *program)
{
    struct target *const target = standby_script(
        program, "1000* begin d early, note d k v, end d, marker d mark; " BEGIN_ALL("old", "1"));
    cr_assert(is_listed(LISTED_STATE, "standby"));
    cr_assert(is_listed(LISTED_TASKS, "0"));

    struct target *const viewer = viewer_start("");
    script_do(target, "3* begin d seen, note d k v, end d; @1 2* marker d mark");
    script_do(target, END_ALL("old", "1") ";" BEGIN_ALL("new", "2"));
    viewer_finish(viewer, SIGTERM);
    script_do(target, "20* begin d late; note d k late; 20* end d; marker d mark; open d late 3; "
                      "close d 3; note d more w; " END_ALL("new", "2"));

    json_t *const process = whole_life();
    assert_is(count_of(process, "seen"), 3);
    assert_is(count_of(process, "mark"), 2);
    const char *const once[] = {"new", "new_o", "new_r", "new_f", "new_e"};
    for (size_t i = 0; i < COUNT_OF(once); i++)
        assert_is(count_of(process, once[i]), 1);
    assert_is(accounted_for(process), 10);
    assert_is(length(row(process, "new"), "keys"), 2);
    assert_is(length(process, "warnings"), 0);
}

Test(counting, only_what_begins_while_watched)
{
    count_only_while_watched("script");
}

Test(counting, with_intels_static_part)
{
    built_program("programs/script-intel", NEEDS_INTEL);
    count_only_while_watched("script-intel");
}

Test(counting, on_the_monotonic_clock)
{
    setenv("ITT_TOP_CLOCK", "monotonic", 1);
    count_only_while_watched("script");
}

Test(counting, an_old_task_takes_its_own_end_and_metadata)
{
    struct target *const target = standby_script("script", "begin a first; end a");
    struct target *viewer = viewer_start("");
    script_do(target, "begin a outer");
    viewer_finish(viewer, SIGTERM);
    script_do(target, "begin a old; begin b older");
    viewer = viewer_start("");
    script_do(target, "note a k v; format a %%25s; end a; begin b inner; end b; end b");

    json_t *const process = whole_life();
    assert_is(number(row(process, "outer"), "open_count"), 1);
    assert_is(length(row(process, "outer"), "keys"), 0);
    assert_is(count_of(process, "outer/inner"), 1);
    assert_is(length(process, "warnings"), 0);
    target_finish(viewer, SIGTERM);
}

Test(counting, metadata_with_an_id_reaches_a_counted_task_or_region)
{
    struct target *const target = standby_script("script", "begin a first; end a");
    struct target *const viewer = viewer_start("");
    script_do(target, "open a task 1; note a k v 1; close a 1");
    script_do(target, "region a area 2; note a k v 2; region_end a 2");

    json_t *const process = whole_life();
    assert_is(length(row(process, "task"), "keys"), 1);
    assert_is(length(row(process, "area"), "keys"), 1);
    target_finish(viewer, SIGTERM);
}

Test(counting, a_pause_holds_in_either_state)
{
    struct target *const target = standby_script("script", "pause; resume; begin d asleep; end d");
    struct target *const viewer = viewer_start("");
    script_do(target, "pause; begin d paused; end d; resume; begin d seen; end d");
    viewer_finish(viewer, SIGKILL);
    script_do(target, "pause");
    cr_assert_str_eq(string(whole_life(), "collection"), "paused");
    script_do(target, "detach; resume; begin d detached; end d");

    json_t *const process = whole_life();
    cr_assert_str_eq(string(process, "collection"), "detached");
    assert_is(count_of(process, "seen"), 1);
    assert_is(accounted_for(process), 1);
}

Test(counting, a_child_inherits_its_parents_state)
{
    struct target *const target =
        standby_script("script", "begin d outer; fork; begin d child; end d; end d; kill");
    assert_has(run_ok("itt-top list"), "standby");
    run_ok("itt-top clean");
    cr_assert(is_listed(LISTED_TASKS, "0"));

    struct target *const viewer = viewer_start("");
    script_do(target, "fork; 2* begin d child, end d; end d; kill");
    json_t *const all = report("--all");
    assert_is(sum_of(all, "child", "count"), 2);
    assert_is(sum_of(all, NULL, "count"), 2);
    for (size_t i = 0; i < length(all, "processes"); i++)
        assert_is(length(element(all, "processes", i), "warnings"), 0);
    target_finish(viewer, SIGTERM);
}

Test(counting, counters_keep_their_values)
{
    standby_script("script", "7* inc d jobs");
    assert_is(number(element(whole_life(), "counters", 0), "value"), 7);
}

Test(counting, a_launcher_overrides_standby)
{
    setenv("ITT_TOP_STANDBY", "1", 1);
    assert_is(count_of(report("-- script 'begin d first; end d'"), "first"), 1);
}

static int64_t tasks_of_parts(const char *parts)
{
    struct target *const target =
        target_start("$BUILD/tests/standby/parts $BUILD/libitt-top-collector.so %s", parts);
    assert_has(target_read_line(target), "done");
    const int64_t count = accounted_for(whole_life());
    assert_is(target_finish(target, 0), 0);
    return count;
}

Test(counting, one_part_that_is_not_in_standby_turns_it_on)
{
    assert_is(tasks_of_parts("standby standby"), 0);
    /* The first part makes a task before the second loads, and then both make one. */
    assert_is(tasks_of_parts("standby named"), 2);
    assert_is(tasks_of_parts("named standby"), 3);
}

Test(counting, a_deadlock_calls_tasks_that_began_in_standby_unknown)
{
    target_read_line(
        target_start("itt-top exec --standby $BUILD/tests/cli/programs/offspring deadlock"));
    WAIT_UNTIL(warning_count(whole_life(), "deadlock"));
    const char *const output = run_ok("itt-top report -d 0.1");
    assert_has(output, "those begun in standby are not known");
    assert_lacks(output, "in no task");
}
