#include "unit/model/findings/waited.h"

SCENE_SUITE(page_faults);

Test(page_faults, names_the_function_that_faults_and_not_the_one_that_computes)
{
    ran("decode", "main;grow_buffer@a.c:9", 700)->totals.measures.page_faults = 60;
    ran("decode", "main;transform", 150);
    ran("decode", "main;parse", 150);
    measured("decode", 10, SCENE_RUNNING, 0)->totals.measures.page_faults = 21000;
    cr_assert_str_eq(verdict(), "page_faults: decode spends 60% of its time on 2100 page faults "
                                "each, in grow_buffer, most at a.c:9\n");
}

Test(page_faults, a_few_faults_in_a_hot_function_leave_it_hot_code)
{
    ran("decode", "main;transform", 1000)->totals.measures.page_faults = 20;
    cr_assert_str_eq(verdict(), "hot_code: decode runs 100% of its time in transform\n");
}

Test(page_faults, without_stacks_it_names_the_task_if_faults_are_dense)
{
    measured("decode", 100, SCENE_RUNNING, 500)->totals.measures.page_faults = 250000;
    measured("render", 100, SCENE_RUNNING, 500)->totals.measures.page_faults = 5000;
    cr_assert_str_eq(verdict(),
                     "page_faults: decode runs for 100% of its time, with 2500 page faults each, "
                     "one every 2.00µs; --stacks would name the function\n");
}

Test(page_faults, the_kernels_time_without_a_stack_is_the_rest_of_their_cost)
{
    ran("decode", "main;grow_buffer", 350)->totals.measures.page_faults = 30;
    ran("decode", "[in the kernel]@", 350);
    for (int i = 0; i < 4; i++)
        ran("decode", text("main;step%d", i), 75);
    assert_has(verdict(), "of its time in the kernel, with page faults, in grow_buffer");
    cr_assert_gt(scene_findings()->items[0].share, 0.6);
}

Test(page_faults, a_wait_for_a_cpu_does_not_name_their_function_again)
{
    ran("decode", "main;grow_buffer", 500)->totals.measures.page_faults = 45;
    waited("decode", "main;grow_buffer", 500, WAIT_ON_CPU_PROCESS, .object = "backup", .id = 812);
    assert_has(verdict(), "which backup (PID 812) uses\n");
}
