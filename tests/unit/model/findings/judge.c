/* What the judge does with the claims of any rule: merging, ranking, keys, windows and filters. */
#include "unit/model/findings/scene.h"

SCENE_SUITE(judge);

static void two_hot_threads(uint64_t compress_ms, uint64_t encode_ms)
{
    on_thread("packer");
    ran("compress", "main;find_matches", compress_ms);
    on_thread("encoder");
    ran("encode", "main;transform", encode_ms);
}

Test(judge, findings_are_ranked_by_time_and_keep_their_keys_in_another_window)
{
    two_hot_threads(900, 400);
    const finding_list *const before = scene_findings();
    two_hot_threads(400, 900);
    scene_moment(2);
    window_move(&window, SECOND, 2 * SECOND);
    const finding_list *const after = scene_findings();

    assert_is(before->count, 2);
    assert_is(after->count, 2);
    assert_has(before->items[0].message, "find_matches");
    assert_has(after->items[0].message, "transform");
    cr_assert_eq(before->items[0].key, after->items[1].key);
    cr_assert_eq(before->items[1].key, after->items[0].key);
    cr_assert_neq(after->items[0].key, after->items[1].key);
}

Test(judge, a_cause_that_lies_outside_the_window_is_not_named)
{
    two_hot_threads(900, 400);
    scene_moment(1);
    scene_moment(2);
    window_move(&window, SECOND, 2 * SECOND);
    cr_assert_str_empty(verdict());
}

Test(judge, a_filter_of_tasks_hides_the_findings_of_the_others)
{
    two_hot_threads(900, 400);
    scene_moment(1);
    const struct scope scope = {.text = "encode"};
    struct wait_survey waits;
    wait_survey_build(&waits, &window, &scope);
    finding_list findings = findings_build(&waits, &scope, &(process_warnings){0});
    wait_survey_free(&waits);
    assert_is(findings.count, 1);
    assert_has(findings.items[0].message, "transform");
    findings_free(&findings);
}

Test(judge, the_offer_of_stacks_ends_a_merged_finding)
{
    measured("compress", 100, SCENE_READY, 800);
    measured("encode", 100, SCENE_READY, 500);
    cr_assert_str_eq(verdict(),
                     "starved: compress waits 100% of its time for a CPU (and 1 more like "
                     "it); --stacks would say who has it\n");
}

Test(judge, a_busy_machine_does_not_hide_what_a_task_does)
{
    ran("compress", "main;find_matches", 400);
    measured("compress", 10, SCENE_READY, 9600);
    scene_moment(10);
    assert_has(verdict(), "hot_code: compress runs 4% of its time in find_matches");
}
