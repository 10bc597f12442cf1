/* The Task API: nesting, functions, overlapped tasks, ids and threads. */
#include "integration/both.h"
#include "util/alloc.h"

SUITE(tasks);

BOTH(tasks, nested_tasks_form_a_tree)
{
    json_t *const process =
        RUN("3* begin d a, begin e b, end e, begin d c, begin e b, end e, end d, end d");
    assert_is(count_of(process, "a"), 3);
    assert_is(count_of(process, "a/b"), 3);
    assert_is(count_of(process, "a/c/b"), 3);
    assert_is(length(process, "tasks"), 4);
    cr_assert_str_eq(string(row(process, "a/b"), "domain"), "e");
    assert_is(number(row(process, "a"), "self_ns"), number(row(process, "a"), "total_ns") -
                                                        number(row(process, "a/b"), "total_ns") -
                                                        number(row(process, "a/c"), "total_ns"));
    cr_assert_str_eq(string(process, "state"), "exited");
    assert_no_warnings(process);
}

BOTH(tasks, a_task_lasts_at_least_its_sleep_and_at_most_its_process)
{
    json_t *const process = RUN("begin d a; sleep 50; end d");
    assert_between(number(row(process, "a"), "total_ns"), 49950000, number(process, "elapsed_ns"));
}

BOTH(tasks, functions_are_named_after_exit)
{
    json_t *const process = RUN(NS_CLOCK "begin_fn d own; begin_fn d libc; end d; end d;"
                                         "begin_fn_ex d libc 1 10; end_ex d 1 35");
    assert_is(number(element(process, "tasks", 0), "count"), 1);
    cr_assert_str_eq(string(element(process, "tasks", 0), "name"), "a_static_function");
    assert_has(string(element(process, "tasks", 1), "name"), "qsort");
    assert_is(number(element(process, "tasks", 2), "total_ns"), 25);
}

Test(tasks, a_function_without_symbols_or_of_another_build_is_an_offset)
{
    run_ok("strip -o bare $BUILD/tests/programs/script && cp $BUILD/tests/programs/script rebuilt");
    assert_has(run_ok("itt-top report -- ./bare 'begin_fn d own; end d'"), " bare+0x");

    run("itt-top exec ./rebuilt 'begin_fn d own; kill'");
    assert_has(run_ok("itt-top report --all"), " a_static_function");
    run_ok("cp $BUILD/itt-top rebuilt");
    assert_has(run_ok("itt-top report --all"), " rebuilt+0x");
}

BOTH(tasks, overlapped_tasks_end_in_any_order_on_any_thread)
{
    json_t *const process =
        RUN(NS_CLOCK "name main; @1 name other; begin d outer;"
                     "open_ex d a 1 1 100; open_ex d b 2 1 150; open d c 3; open e c 3;"
                     "close_ex d 1 1 200; @1 close_ex d 2 1 450; close d 3; end d");
    assert_is(number(row(thread_named(process, "main"), "a"), "total_ns"), 100);
    assert_is(number(row(thread_named(process, "other"), "b"), "total_ns"), 300);
    cr_assert_null(find_row(thread_named(process, "main"), "b"));
    cr_assert_str_eq(string(row(process, "a"), "kind"), "overlapped");
    assert_is(number(row(process, "outer"), "self_ns"), number(row(process, "outer"), "total_ns"));

    json_t *const open = element(thread_named(process, "main"), "open", 0);
    cr_assert_str_eq(string(open, "domain"), "e");
    assert_is(sum_of(process, "c", "count"), 1);
    assert_no_warnings(process);
}

BOTH(tasks, repeated_overlapped_tasks_count_on_the_thread_that_ends_them)
{
    json_t *const process = RUN("name main; @1 name other; 20* open d a 4#, close d 4#;"
                                "900* open d a 1#, open d b 2#;"
                                "@1 300* close d 1#; 900* close d 2#; 50* open d b 3#, close d 3#");
    assert_is(count_of(thread_named(process, "other"), "a"), 300);
    assert_is(count_of(thread_named(process, "main"), "a"), 20);
    assert_is(number(row(process, "a"), "open_count"), 600);
    assert_is(count_of(thread_named(process, "main"), "b"), 950);
    assert_is(number(row(process, "b"), "open_count"), 0);
    assert_no_warnings(process);
}

BOTH(tasks, the_limit_on_overlapped_tasks_lifts_as_they_end)
{
    json_t *const process = RUN("65536* open d a 1#; 10* close d 1#; 13* open d b 2#");
    assert_is(number(row(process, "b"), "open_count"), 10);
    assert_is(warning_count(process, "overlapped_limit"), 3);
}

BOTH(tasks, a_duplicate_id_ends_oldest_first)
{
    json_t *const process =
        RUN(NS_CLOCK "open_ex d a 7 1 0; open_ex d b 7 1 10; open_ex d c 7 1 20;"
                     "close_ex d 7 1 100; close_ex d 7 1 1000; close_ex d 7 1 10000");
    assert_is(number(row(process, "a"), "total_ns"), 100);
    assert_is(number(row(process, "b"), "total_ns"), 990);
    assert_is(number(row(process, "c"), "total_ns"), 9980);
    assert_is(warning_count(process, "duplicate_id"), 2);
}

BOTH(tasks, null_and_unknown_ids_are_counted_as_such)
{
    json_t *const process = RUN("open d a 0; close d 9; begin d -; end d; end d");
    assert_is(warning_count(process, "missing_id"), 1);
    assert_is(warning_count(process, "unmatched_end"), 2);
    assert_is(number(process, "dropped"), 1);
    assert_is(count_of(process, "(unnamed)"), 1);
}

BOTH(tasks, an_end_closes_the_newest_task_of_its_domain)
{
    json_t *const process = RUN("begin d a; begin e b; end d; begin f c; end g");
    assert_is(count_of(process, "a"), 1);
    assert_is(number(row(process, "a/b"), "open_count"), 1);
    assert_is(count_of(process, "a/b/c"), 1);
    assert_is(warning_count(process, "out_of_order_end"), 1);
    assert_is(warning_count(process, "domain_mismatch"), 1);
    cr_assert_str_eq(json_string_value(element(row(process, "a"), "warnings", 0)),
                     "out_of_order_end");
}

BOTH(tasks, interleaved_tasks_make_a_bounded_number_of_paths)
{
    json_t *const process = RUN("begin d a; 5000* begin e b, end d, begin d a, end e");
    assert_is(accounted_for(process), 10001);
    assert_between(length(process, "tasks"), 2, 40);
}

BOTH(tasks, a_parent_id_links_across_threads_and_changes_no_time)
{
    json_t *const process =
        RUN("@1 name other; begin d job 5; @1 begin d part 0 5; @1 begin d inner;"
            "@1 end d; @1 end d; begin d own 0 5; end d; end d;"
            "open d late 8 5; close d 8; begin d orphan 0 99; end d");
    cr_assert(json_is_true(json_object_get(row(process, "job/part"), "linked")));
    cr_assert(json_is_false(json_object_get(row(process, "job/own"), "linked")));
    assert_is(count_of(process, "job/part/inner"), 1);
    assert_is(count_of(process, "job/late"), 1);
    assert_is(count_of(process, "orphan"), 1);
    assert_is(count_of(thread_named(process, "other"), "part/inner"), 1);
    assert_is(number(row(process, "job"), "self_ns"),
              number(row(process, "job"), "total_ns") -
                  number(row(process, "job/own"), "total_ns"));
    assert_no_warnings(process);
}

BOTH(tasks, a_parent_outlasts_its_childrens_ids_and_chains_stay_bounded)
{
    json_t *process = RUN("begin d job 1; @1 20000* begin d part 1# 1, end d; end d");
    assert_is(count_of(process, "job/part"), 20000);

    process =
        RUN("begin d job 1; @1 50000* begin d other 1#, end d; open d late 2 1; close d 2; end d");
    assert_is(count_of(process, "job/late"), 1);

    process = RUN("2000* begin d a 1 2, end d, begin d b 2 1, end d");
    assert_is(accounted_for(process), 4000);
    assert_between(length(process, "tasks"), 2, 20);
}

BOTH(tasks, exited_threads_keep_their_last_instance_when_their_slots_are_reused)
{
    char *commands = xstrcopy(NS_CLOCK "name main");
    for (int thread = 1; thread < 80; thread++) {
        char *const longer = xprintf("%s; @%d 1* begin_ex d a 1 0, end_ex d 1 1000, begin_ex d a 1 "
                                     "0, end_ex d 1 9000; join %d",
                                     commands, thread, thread);
        free(commands);
        commands = longer;
    }
    json_t *const a = row(thread_named(RUN(commands), "exited threads"), "a");
    assert_is(number(a, "count"), 2 * (79 - 64));
    assert_between(number(a, "p90_ns"), 8400, 9000);
    free(commands);
}

BOTH(tasks, a_task_left_open_stops_with_its_thread)
{
    json_t *const process =
        RUN("@1 name brief; @1 begin d left; join 1; begin d wait; sleep 100; end d");
    json_t *const thread = thread_named(process, "brief");
    cr_assert_str_eq(string(thread, "state"), "exited");
    cr_assert(json_is_null(json_object_get(row(thread, "left"), "mean_ns")));
    assert_between(number(element(thread, "open", 0), "age_ns"), 1,
                   number(process, "elapsed_ns") - 99000000);
    assert_is(number(row(process, "left"), "total_ns"),
              number(element(thread, "open", 0), "age_ns"));
    cr_assert_geq(number(thread, "cpu_ns"), 0);
}

BOTH(tasks, a_forked_child_starts_from_zero_and_may_end_its_parents_tasks)
{
    json_t *const document = report("-- %s 'name main; 5* begin d a, end d; begin d outer;"
                                    "open d job 1; fork; begin d a; end d; close d 1; end d; exit;"
                                    "close d 1; end d'",
                                    script);
    json_t *const parent = element(document, "processes", 0), *const child =
                                                                  element(document, "processes", 1);
    assert_is(number(child, "ppid"), number(parent, "pid"));
    assert_is(count_of(parent, "a"), 5);
    cr_assert_null(find_row(parent, "outer/a"));
    assert_is(length(child, "tasks"), 1);
    assert_is(count_of(thread_named(child, "main"), "a"), 1);
    assert_is(count_of(document, "outer"), 1);
    assert_is(count_of(document, "job"), 1);
    assert_no_warnings(parent);
    assert_no_warnings(child);
}

Test(tasks, a_forked_child_leaves_none_of_its_parents_tasks_open)
{
    json_t *const document =
        report("-- script '40* begin d outer; fork; begin d a; end d; exit; 40* end d'");
    assert_is(sum_of(document, NULL, "open_count"), 0);
    assert_is(sum_of(document, "outer", "count"), 40);
}

Test(tasks, fibers_that_end_each_others_tasks_raise_a_warning)
{
    cr_assert_gt(warning_count(only_process(report("-- fibers interleaved")), "interleaved_tasks"),
                 0);
    assert_no_warnings(only_process(report("-- fibers nested")));
    assert_no_warnings(only_process(report("-- fibers large_frame")));
}

Test(tasks, a_thread_name_that_is_cut_says_so)
{
    thread_named(only_process(report("-- script 'name %0127d; begin d a'", 0)), text("%0127d", 0));
    thread_named(only_process(report("-- script 'name %0200d; begin d a'", 0)), text("%0124d…", 0));
}

BOTH(tasks, without_a_collector_the_program_just_runs)
{
    const char *const commands =
        "clock 1 1 1; reset; name x; pause; resume; event ab; inc_early; say fine";
    cr_assert_str_eq(run_ok("%s '%s'", script, commands), "fine\n");
    cr_assert_str_eq(
        run_ok("INTEL_LIBITTNOTIFY64=/no/such.so script 'begin d a; end d; %s'", commands),
        "fine\n");
    cr_assert_str_eq(run_ok("ls $ITT_TOP_DIR"), "");
}
