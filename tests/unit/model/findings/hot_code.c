#include "unit/model/findings/scene.h"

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

Test(hot_code, a_library_is_named_with_the_function_that_calls_it)
{
    ran("copy", "main;copy_rows@t.c:4;memcpy@libc.so.6;__memmove_avx@libc.so.6", 500);
    on_thread("solver");
    ran(NULL, "run;step;solve;dgemm_@libblas.so.3;kernel@libblas.so.3", 200);
    ran(NULL, "run;step;solve;dgemm_@libblas.so.3;[libblas.so.3]@libblas.so.3", 200);
    cr_assert_str_eq(verdict(),
                     "hot_code: copy runs 100% of its time in copy_rows, mostly calling memcpy at "
                     "t.c:4\nhot_code: solver runs 100% of its time in solve, mostly calling "
                     "dgemm_, under step < run\n");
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
    cr_assert_str_eq(verdict(), "hot_code: worker-* runs 100% of its time in hash, under work (in "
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
