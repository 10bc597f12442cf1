#include "unit/model/findings/played.h"

SCENE_SUITE(hot_code);

Test(hot_code, names_the_function_and_its_line)
{
    ran("request/compress", "main;find_matches@src/compress.c:13", 500);
    ran("request/compress", "main;find_matches@src/compress.c:14", 100);
    ran("request/compress", "main;emit", 200);
    ran("request", "main;parse", 100);
    cr_assert_str_eq(verdict(), "hot_code: compress runs 75% of its time in find_matches, most at "
                                "compress.c:13\n");
}

Test(hot_code, stacks_that_were_kept_only_around_a_trigger_do_not_stand_for_the_whole_run)
{
    measured("request", 6000, SCENE_RUNNING, 60000);
    ran("request", "main;stall", 5000);
    scene_moment(65);
    assert_has(verdict(), "request runs 100% of its time in stall");
    problems_set(&session.problems, &(struct problem){PROBLEM_STACKS_CUT, 1, (char[]){"cut"}});
    cr_assert_str_empty(verdict());
}

Test(hot_code, a_library_is_named_with_the_function_that_calls_it)
{
    ran("copy", "main;copy_rows@t.c:4;__memcpy_avx_unaligned@libc.so.6", 500);
    on_thread("solver");
    ran(NULL, "run;step;solve;dgemm_@libblas.so.3;kernel@libblas.so.3", 200);
    ran(NULL, "run;step;solve;dgemm_@libblas.so.3;[libblas.so.3]@libblas.so.3", 200);
    cr_assert_str_eq(verdict(),
                     "hot_code: copy runs 100% of its time in copy_rows, mostly calling memcpy at "
                     "t.c:4\nhot_code: solver runs 100% of its time in solve, mostly calling "
                     "dgemm_, under step\n");
}

Test(hot_code, an_even_profile_gives_none_within_a_task_or_across_tasks)
{
    for (int i = 0; i < 3; i++) {
        on_thread("one-task");
        ran("work", text("main;step%d", i), 330);
        on_thread("many-tasks");
        ran(text("stage%d", i), text("main;stage%d", i), 330);
    }
    cr_assert_str_empty(verdict());
}

Test(hot_code, a_chore_of_an_idle_program_gives_none)
{
    ran("tick", "main;expire", 300);
    scene_moment(10);
    cr_assert_str_empty(verdict());
}

Test(hot_code, a_thread_that_spins_for_a_lock_is_not_blamed)
{
    ran("update", "main;update;pthread_spin_lock@libc.so.6", 900);
    assert_lacks(verdict(), "hot_code");
}

Test(hot_code, nor_is_one_that_spins_on_a_flag)
{
    ran("update", "main;acquire;std::atomic<bool>::load;std::__atomic_base<bool>::load", 900);
    assert_lacks(verdict(), "hot_code");
}

Test(hot_code, one_function_under_several_tasks_threads_and_processes_is_one_finding)
{
    ran("get", "main;hash", 500);
    ran("put", "main;hash", 300);
    cr_assert_str_eq(verdict(),
                     "hot_code: get runs 100% of its time in hash (and 1 more like it)\n");
    in_process(2);
    for (int i = 1; i <= 2; i++) {
        on_thread(text("worker-%d", i));
        ran(NULL, "work;hash", 900);
    }
    cr_assert_str_eq(verdict(), "hot_code: worker-* runs 100% of its time in hash (in "
                                "other processes too)\n");
    assert_is(scene_findings()->items[0].ns, 2600 * NS_PER_MS);
}

Test(hot_code, without_stacks_it_names_the_task)
{
    measured("request/compress", 100, SCENE_RUNNING, 800);
    measured("request/parse", 100, SCENE_RUNNING, 100);
    measured("request", 100, SCENE_RUNNING, 100);
    cr_assert_str_eq(verdict(), "hot_code: compress runs for 100% of its time, and uses 80% of the "
                                "tasks' CPU time; --stacks would name the function\n");
}

#define SERVER "main;loop;read_query;parse;dispatch;call;"

Test(hot_code, a_slow_command_is_named_though_its_time_is_spread_over_many_functions)
{
    for (int i = 0; i < 6; i++) {
        ran(NULL, text(SERVER "union_command;add;step%d", i), 70);
        ran(NULL, text(SERVER "union_command;next;walk%d", i), 60);
    }
    ran(NULL, SERVER "union_command;release", 120);
    ran(NULL, SERVER "get_command", 100);
    cr_assert_str_eq(verdict(), "hot_code: main runs 90% of its time in union_command, under call "
                                "< dispatch\n");
}

Test(hot_code, a_healthy_server_gives_none)
{
    ran(NULL, "main;loop;before_sleep;flush;write_reply;send_bytes;write@libc.so.6", 550);
    ran(NULL, "main;loop;read_query;read@libc.so.6", 150);
    for (int i = 0; i < 10; i++)
        ran(NULL, text(SERVER "command%d", i), 30);
    cr_assert_str_empty(verdict());
}

Test(hot_code, an_even_profile_deep_in_a_stack_gives_none)
{
    for (int i = 0; i < 8; i++)
        ran(NULL, text(SERVER "step%d", i), 120);
    cr_assert_str_empty(verdict());
}

Test(hot_code, a_function_and_its_callee_are_one_finding)
{
    ran(NULL, "main;list_keys", 600);
    ran(NULL, "main;list_keys;next_entry", 400);
    cr_assert_str_eq(verdict(), "hot_code: main runs 60% of its time in list_keys\n");
}

Test(hot_code, a_stripped_program_is_not_blamed_on_its_start)
{
    ran(NULL, "__libc_start_main@libc.so.6;[shop];[shop]", 1000);
    on_thread("worker");
    ran(NULL, "start_thread@libc.so.6;exported_start;[shop];[shop]", 1000);
    cr_assert_str_empty(verdict());
}

Test(hot_code, a_helper_that_reads_the_clock_is_not_blamed_for_its_callers_loop)
{
    ran("pace", "main;busy_wait@a.c:7;now_ms@a.c:2;clock_gettime@libc.so.6", 1000);
    cr_assert_str_eq(verdict(), "hot_code: pace runs 100% of its time in busy_wait, mostly calling "
                                "clock_gettime at a.c:7\n");
}

Test(hot_code, its_share_is_no_more_than_the_task_was_measured_to_run)
{
    ran("compress", "main;find_matches", 600);
    measured("compress", 10, SCENE_READY, 400);
    assert_has(verdict(), "compress runs 60% of its time in find_matches");
}

Test(hot_code, the_arguments_of_a_library_template_are_left_out)
{
    ran("rank", "main;rank_all;std::__introsort_loop<int*, long>", 900);
    assert_has(verdict(), "in rank_all, mostly calling std::__introsort_loop\n");
}

Test(hot_code, the_measured_cpu_time_corrects_samples_that_seemed_ready)
{
    struct change *const samples = ran("set", "main;checksum", 1000);
    samples->totals.measures.ready_ns = 400 * NS_PER_MS;
    assert_has(verdict(), "set runs 100% of its time in checksum");
}

Test(hot_code, time_in_the_kernel_is_explained_only_by_one_frequent_caller)
{
    ran("request", "[in the kernel]@", 1400);
    ran("request", "main;log_line;write@libc.so.6", 250);
    ran("request", "main;parse", 350);
    cr_assert_str_eq(verdict(),
                     "hot_code: request runs 70% of its time in the kernel, and reads or "
                     "writes most often in log_line, mostly calling write\n");
    ran("request", "main;take_query;read@libc.so.6", 200);
    cr_assert_str_empty(verdict());
}

Test(hot_code, a_command_with_just_under_half_is_named_and_not_its_dispatcher)
{
    for (int i = 0; i < 2; i++)
        ran(NULL, text(SERVER "keys_command;step%d", i), 245);
    ran(NULL, SERVER "get_command", 30);
    ran(NULL, "main;loop;flush;write_reply;write@libc.so.6", 480);
    assert_has(verdict(), "49% of its time in keys_command");
}

Test(hot_code, the_own_time_of_a_clock_helper_counts_for_its_caller)
{
    ran("compress", "main;find_matches;now_ms;clock_gettime@libc.so.6", 500);
    ran("compress", "main;find_matches;now_ms", 200);
    for (int i = 0; i < 3; i++)
        ran("compress", text("main;step%d", i), 100);
    assert_has(verdict(), "compress runs 70% of its time in find_matches");
}

Test(hot_code, the_only_function_of_a_lightly_loaded_task_gives_none)
{
    ran("handle", "main;handle_request", 800);
    scene_moment(10);
    cr_assert_str_empty(verdict());
}

/* The samples are 9.97 ms apart, so they need more than three seconds to pass through the task. */
Test(hot_code, a_task_that_keeps_step_with_the_samples_gives_none)
{
    for (int i = 0; i < 150; i++)
        PLAY("work", NULL, {"main;a", .ms = 2}, {"main;b", .ms = 2}, {"main;c", .ms = 2},
             {"main;d", .ms = 2}, {"main;e", .ms = 2});
    cr_assert_str_empty(verdict());
}

Test(hot_code, without_stacks_the_only_task_that_works_gives_none)
{
    measured("job", 100, SCENE_RUNNING, 900);
    measured("wait for job", 100, SCENE_BLOCKED, 900);
    measured("timer", 10, SCENE_BLOCKED, 900);
    cr_assert_str_empty(verdict());
}
