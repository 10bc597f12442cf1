/* The wait accounting: which tasks get a thread's waits, and how often the kernel is asked. */
#include "collector/fixture.h"

TestSuite(waits, .init = fixture_start, .timeout = 60);

static uint64_t measure_of(const struct path_node *node, enum measure measure)
{
    return node->shared->measures.all[measure];
}

Test(waits, a_wait_goes_to_the_tasks_that_were_open_in_it)
{
    begin("outer");
    begin("sleeps");
    sleep_for(5 * MS);
    queue_for(2 * MS);
    end();
    begin("computes");
    run_for(3 * MS);
    fault_pages(4);
    end();
    end();

    const struct path_node *const outer = node_of(NULL, KIND_TASK, "outer");
    const struct path_node *const sleeps = node_of(outer, KIND_TASK, "sleeps");
    const struct path_node *const computes = node_of(outer, KIND_TASK, "computes");
    assert_u64(measure_of(sleeps, MEASURE_blocked_ns), 5 * MS);
    assert_u64(measure_of(sleeps, MEASURE_ready_ns), 2 * MS);
    assert_u64(measure_of(computes, MEASURE_blocked_ns), 0);
    assert_u64(measure_of(computes, MEASURE_page_faults), 4);
    assert_u64(measure_of(outer, MEASURE_blocked_ns), 5 * MS);
}

Test(waits, tiny_tasks_never_ask_the_kernel)
{
    const long before = usage_readings();
    for (int i = 0; i < 10000; i++) {
        begin("tiny");
        run_for(100);
        end();
    }
    assert_u64(usage_readings(), before);
}

Test(waits, short_sleeps_are_estimated_from_a_sample_and_never_charged_to_a_neighbour)
{
    enum { ROUNDS = 40000 };
    for (int i = 0; i < ROUNDS; i++) {
        begin("sleeps");
        sleep_for(20 * US);
        end();
        begin("computes");
        run_for(20 * US);
        end();
    }
    const uint64_t blocked = measure_of(node_of(NULL, KIND_TASK, "sleeps"), MEASURE_blocked_ns);
    cr_assert_float_eq((double)blocked / (20 * US * ROUNDS), 1, 0.1, "%lu", blocked);
    assert_u64(measure_of(node_of(NULL, KIND_TASK, "computes"), MEASURE_blocked_ns), 0);
    cr_assert_lt(usage_readings(), ROUNDS / 2);
}

Test(waits, time_that_the_kernel_will_not_explain_is_unmeasured)
{
    begin("task");
    sleep_for(5 * MS);
    refuse_usage();
    end();
    assert_u64(measure_of(node_of(NULL, KIND_TASK, "task"), SEG_UNMEASURED), 5 * MS);
    assert_u64(measure_of(node_of(NULL, KIND_TASK, "task"), MEASURE_blocked_ns), 0);
}
