/* The task stack and the call tree. */
#include <stdio.h>

#include "collector/core/api.h"
#include "collector/core/user_clock_fast.h"
#include "collector/fixture.h"

TestSuite(nested, .init = fixture_start, .timeout = 60);

static void task(const char *name, uint64_t ns)
{
    begin(name);
    run_for(ns);
    end();
}

Test(nested, one_name_has_a_node_for_each_path)
{
    task("leaf", 5);
    begin("outer");
    task("leaf", 10);
    task("leaf", 30);
    run_for(2);
    end();

    const struct path_node *const outer = node_of(NULL, KIND_TASK, "outer");
    const struct path_node *const leaf = node_of(outer, KIND_TASK, "leaf");
    assert_u64(total_of(node_of(NULL, KIND_TASK, "leaf")), 5);
    assert_u64(total_of(outer), 42);
    assert_u64(count_of(leaf), 2);
    assert_u64(leaf->shared->stats.min, 10);
    assert_u64(leaf->shared->stats.max, 30);
}

Test(nested, the_tree_keeps_every_node_as_it_grows)
{
    char name[16];
    for (unsigned i = 0; i < 1000; i++) {
        snprintf(name, sizeof name, "n%u", i % 500);
        task(name, i % 500);
    }
    for (unsigned i = 0; i < 500; i++) {
        snprintf(name, sizeof name, "n%u", i);
        assert_u64(total_of(node_of(NULL, KIND_TASK, name)), 2 * (uint64_t)i);
    }
}

Test(nested, tasks_past_the_depth_limit_are_dropped_and_the_stack_stays_balanced)
{
    for (int i = 0; i < LIMIT_DEPTH + 3; i++)
        begin("deep");
    for (int i = 0; i < LIMIT_DEPTH + 3; i++) {
        run_for(1);
        end();
    }
    assert_u64(collector_state->header->dropped, 3);
    assert_u64(warnings_of(WARNING_UNMATCHED_END), 0);
    assert_u64(total_of(node_of(NULL, KIND_TASK, "deep")), LIMIT_DEPTH + 3);
    end();
    assert_u64(warnings_of(WARNING_UNMATCHED_END), 1);
}

Test(nested, an_end_out_of_order_leaves_the_newer_task_open)
{
    struct interned_name *const other = name_of_domain_text("other");
    begin("first");
    nested_begin(&(struct task_begin){.domain = other, .name = name_of_text("second")}, STAMP_NOW);
    const struct path_node *const second = local_get()->slot->stack.top->node;
    run_for(10);
    end();
    assert_u64(count_of(second), 0);
    run_for(5);
    nested_end(other, STAMP_NOW);

    assert_u64(total_of(node_of(NULL, KIND_TASK, "first")), 10);
    assert_u64(total_of(second), 15);
    assert_u64(warnings_of(WARNING_OUT_OF_ORDER_END), 1);
}

Test(nested, a_task_begun_in_a_pause_takes_its_own_end)
{
    begin("counted");
    process_set_collection(COLLECTION_PAUSED);
    begin("paused");
    process_set_collection(COLLECTION_ON);
    end();
    run_for(7);
    end();
    assert_u64(total_of(node_of(NULL, KIND_TASK, "counted")), 7);
    assert_u64(local_get()->slot->tree.count, KINDS + 1);
}

/* An executable's thread-local storage is always static, which local_setup cannot tell. */
static void allow_fast_paths(void)
{
    local_offset = (char *)local_get() - thread_pointer();
}

Test(nested, the_fast_path_counts_as_the_general_one_does)
{
    allow_fast_paths();
    for (uint64_t i = 1; i <= 100; i++) {
        task("general", i);
        for (int repeat = 0; repeat < 2; repeat++) {
            nested_begin_fast(domain, name_of_text("fast"));
            run_for(i);
            nested_end_fast(domain);
        }
    }
    assert_u64(total_of(node_of(NULL, KIND_TASK, "general")), 5050);
    assert_u64(total_of(node_of(NULL, KIND_TASK, "fast")), 10100);
    assert_u64(count_of(node_of(NULL, KIND_TASK, "fast")), 200);
}

/* Returns the task's node. */
static const struct path_node *task_on_user_clock(uint64_t start, uint64_t duration)
{
    nested_begin_given(domain, name_of_text("given"), (struct stamp){start, 1, STAMP_GIVEN});
    const struct path_node *const node = local_get()->slot->stack.top->node;
    nested_end_given(domain, (struct stamp){start + duration, 1, STAMP_GIVEN});
    return node;
}

Test(nested, the_total_on_a_user_clock_saturates)
{
    allow_fast_paths();
    const struct path_node *node = NULL;
    for (int i = 0; i < 100; i++)
        node = task_on_user_clock(0, INT64_MAX / 20);
    assert_u64(count_of(node), 100);
    assert_u64(total_of(node), INT64_MAX);
}

Test(nested, equal_durations_on_a_user_clock_are_not_offered_as_slow_for_ever)
{
    allow_fast_paths();
    ticks_per_ms = 2599999;
    const struct path_node *node = NULL;
    for (uint64_t i = 0; i < 100; i++)
        node = task_on_user_clock(i * MS, 667);
    assert_u64(total_of(node), 66700);
    cr_assert_not(slow_may_retain(node, 667, ticks_now()));
    cr_assert(slow_may_retain(node, 668, ticks_now()));
}
