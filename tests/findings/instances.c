/* Instances that differ from the rest are explained by what they do, not by the usual hot code. */
#include <fnmatch.h>

#include "findings/support.h"

SUITE(instances);

/* It is true that the usual function has most of the time. It must not be blamed for the rest. */
#define USUAL_CODE "hot_code: * in usual_work*"

Test(instances, a_tail_is_named_and_each_slow_instance_has_its_own_stacks)
{
    json_t *const report = judged("--stacks --slow 1", "instances rare_work");
    assert_cause(report, "tail: the slowest *% of request spend * more in grow_index*", USUAL_CODE);

    json_t *const slow = element(row(report, "request"), "slow", 0);
    int64_t all_ns = 0, growing_ns = 0;
    for (size_t i = 0; i < length(slow, "stacks"); i++) {
        json_t *const stack = element(slow, "stacks", i);
        all_ns += number(stack, "ns");
        for (size_t at = 0; at < length(stack, "frames"); at++)
            if (strcmp(json_string_value(element(stack, "frames", at)), "grow_index") == 0)
                growing_ns += number(stack, "ns");
    }
    assert_between(all_ns, number(slow, "duration_ns") / 2, number(slow, "duration_ns") * 3 / 2);
    assert_between(growing_ns, all_ns / 2, all_ns);
}

Test(instances, without_stacks_a_tail_names_the_task)
{
    json_t *const report = judged("--slow 1", "instances rare_task");
    assert_cause(report, "tail: * of request spend * more in the task resize, running*; --stacks *",
                 "hot_code: *");
    cr_assert(json_is_null(json_object_get(element(row(report, "request"), "slow", 0), "stacks")));
}

Test(instances, slow_frames_are_explained)
{
    assert_cause(judged("--stacks", "instances slow_frames"),
                 "tail: * of game* more in grow_index*", USUAL_CODE);
}

Test(instances, a_slow_tenant_is_named_and_not_its_region)
{
    assert_cause(
        judged("--stacks", "instances slow_tenant"),
        "group: request with tenant=globex takes * times as long as the rest, in expand_rules*",
        USUAL_CODE);
}

Test(instances, a_step_is_named_with_what_grew)
{
    assert_cause(judged("--stacks", "instances step"),
                 "changed: render became * times slower at *, in find_matches*", USUAL_CODE);
}

Test(instances, a_warm_up_a_spike_and_more_load_are_no_step_and_no_tail)
{
    json_t *const report = judged("--stacks", "instances no_step");
    assert_between(number(row(report, "render"), "count"), 20, 2000);
    for (size_t i = 0; i < length(report, "findings"); i++) {
        json_t *const finding = element(report, "findings", i);
        cr_assert(strcmp(string(finding, "code"), "changed") != 0 &&
                      strcmp(string(finding, "code"), "tail") != 0,
                  "%s", string(finding, "message"));
    }
}

Test(instances, a_trigger_carries_the_finding_for_its_instance)
{
    run_ok("cp \"$BUILD\"/tests/findings/instances .");
    const char *const said = run_ok(
        "itt-top record --stacks --when 'request>250ms' -o run.db -- ./instances one_stall 2>&1");
    assert_has(said, " in grow_index");
    json_t *const report = parse(run_ok("itt-top report -f json run.db"));
    const char *messages = "";
    for (size_t i = 0; i < length(report, "triggers"); i++) {
        json_t *const finding = json_object_get(element(report, "triggers", i), "finding");
        if (json_is_object(finding))
            messages =
                text("%s%s: %s\n", messages, string(finding, "code"), string(finding, "message"));
    }
    cr_assert(fnmatch("*tail: request spent ~* more than usual in grow_index*", messages, 0) == 0,
              "%s", messages);
}
