#include "model/query/calls.h"

#include "unit/model/fixture.h"

MODEL_SUITE(calls);

static const struct path *function(const struct path *caller, const char *name, const char *place)
{
    return path_of(caller, KIND_FUNCTION, place, name);
}

static const char *listing(const struct path *row_path, enum call_order order)
{
    struct call_tree tree;
    const char *all = "";
    call_tree_build(&tree, &window, &(struct scope){0}, table_of(NULL, (struct table_options){0}),
                    order);
    const struct call *const root = call_tree_root(&tree, row_path);
    for (const struct call *call = root; (call = call_next(call, root));)
        all = text("%s%s %s %d/%d|", all, call->name, call->place, (int)call->self.sum_ns,
                   (int)call->total.sum_ns);
    call_tree_free(&tree);
    return all;
}

Test(calls, stacks_merge_by_name_beneath_their_task_in_either_direction)
{
    const struct path *const task = path_named(NULL, "query"), *const serve =
                                                                   function(task, "serve", "a.c:1");
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, task, 1, 100);
    add_instances(update, function(serve, "crc", "b.c:7"), 1, 50);
    add_instances(update, function(serve, "crc", "b.c:8"), 1, 10);
    add_instances(update, function(function(serve, "load", "c.c:2"), "crc", "b.c:8"), 1, 30);
    add_instances(update, function(NULL, "poll", "libc.so"), 1, 5);
    apply_and_look(update);

    cr_assert_str_eq(listing(task, CALLS_TOP_DOWN),
                     "serve a.c:1 0/90|crc b.c:7 60/60|load c.c:2 0/30|crc b.c:8 30/30|");
    cr_assert_str_eq(listing(task, CALLS_BOTTOM_UP),
                     "crc b.c:7 90/90|serve a.c:1 0/60|load c.c:2 0/30|serve a.c:1 0/30|");
    cr_assert_str_eq(listing(NULL, CALLS_TOP_DOWN), "poll libc.so 5/5|");
    assert_is(row_of(SHAPE_TREE, task).self_ns, 100);
    assert_is(table_of(NULL, (struct table_options){0})->rows.count, 1);
}

Test(calls, waits_are_separate_leaves_if_they_are_described_differently)
{
    const struct wait waits[] = {
        {"a pipe", "gzip", 812, WAIT_ON_PIPE, .outcome = OUTCOME_WOKEN},
        {"a pipe", "gzip", 812, WAIT_ON_PIPE, .outcome = OUTCOME_TIMED_OUT},
        {"a pipe", "gzip", 813, .type = WAIT_ON_PIPE},
        {"a pipe", "gzip", 813, WAIT_ON_PIPE, .is_output = true}};
    struct sample_sums sums = {0};
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        struct path_key key = function(NULL, "poll", "libc.so")->key;
        key.wait = catalog_wait(&session.catalog, waits[i]);
        sample_sums_add_stack(&sums, (struct stack_sum){catalog_path(&session.catalog, &key),
                                                        .samples = {1, .sum_ns = 10}});
    }
    struct call_tree tree;
    call_tree_of_samples(&tree, &sums, CALLS_TOP_DOWN);
    assert_is(map_count(&tree.leaves), 3);
    call_tree_free(&tree);
    sample_sums_free(&sums);
}

static const char *wait_of_blocked_function(enum wait_type type, uint64_t percent)
{
    const struct wait wait = {.object = "backup", .type = (uint16_t)type};
    const struct totals total = {1, 100, .measures = {.measured_ns = 100, .blocked_ns = 70}};
    const struct call call = {.wait = &wait, .wait_ns = percent, .total = total};
    char *const described = call_describe_wait(&call);
    keep_until_teardown(described, free);
    return described;
}

Test(calls, a_rare_wait_for_a_cpu_does_not_describe_a_function)
{
    cr_assert_str_empty(wait_of_blocked_function(WAIT_ON_CPU_PROCESS, 5));
    assert_has(wait_of_blocked_function(WAIT_ON_CPU_PROCESS, 30), "uses (30%)");
    cr_assert_str_eq(wait_of_blocked_function(WAIT_ON_FILE, 20), "on backup (20%)");
}
