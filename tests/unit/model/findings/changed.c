#include "unit/model/findings/played.h"

SCENE_SUITE(changed_rule);

static const struct phase usual = {"main;render;layout", .ms = 3};
static const struct phase matching = {"main;render;find_matches", .ms = 12};
static const struct phase nothing;

static void serve_until(int64_t ms, struct phase extra, int pause_ms)
{
    while (played_ms() < ms) {
        PLAY("render", NULL, usual, extra);
        play_pause(pause_ms);
    }
}

static const char *step_at(int64_t second)
{
    return text("changed: render became 5.0 times slower at %s, in find_matches\n",
                format_time_of_day(second * SECOND).text);
}

static void assert_no_change(void)
{
    cr_assert_null(strstr(verdict(), "changed"), "%s", verdict());
}

Test(changed_rule, names_the_step_its_time_and_what_grew_despite_a_warm_up)
{
    serve_until(1500, (struct phase){"main;render;warm_up", .ms = 40}, 0);
    serve_until(6500, nothing, 0);
    serve_until(9900, matching, 0);
    assert_has(verdict(), step_at(6));
}

Test(changed_rule, a_step_outlasts_a_short_window_but_not_for_ever)
{
    serve_until(5500, nothing, 0);
    serve_until(30000, matching, 0);
    scene_moment(31);
    window_move(&window, 26 * SECOND, 31 * SECOND);
    assert_has(verdict(), step_at(5));

    serve_until(90000, matching, 0);
    scene_moment(91);
    window_move(&window, 86 * SECOND, 91 * SECOND);
    assert_no_change();
}

Test(changed_rule, a_long_history_gives_the_exact_second)
{
    serve_until(203500, nothing, 20);
    serve_until(450000, matching, 8);
    assert_has(verdict(), step_at(203));
}

Test(changed_rule, without_stacks_it_gives_the_state)
{
    while (played_ms() < 9900)
        PLAY("render", NULL, {.ms = 3}, {.ms = played_ms() > 5500 ? 12 : 0, SAMPLE_BLOCKED});
    assert_has(verdict(), ", blocked; --stacks would name the function\n");
}

Test(changed_rule, a_spike_is_no_step_at_any_moment)
{
    for (int64_t second = 1; second <= 12; second++) {
        serve_until(second * 1000 - 20, second == 6 || second == 7 ? matching : nothing, 0);
        scene_moment(second);
        assert_no_change();
    }
}

Test(changed_rule, a_drift_is_no_step)
{
    for (int second = 1; second <= 12; second++) {
        serve_until(second * 1000 - 40, (struct phase){matching.stack, .ms = second}, 0);
        scene_moment(second);
        assert_no_change();
    }
}

Test(changed_rule, more_load_is_no_step_even_if_each_instance_does_more)
{
    serve_until(5000, nothing, 100);
    serve_until(9900, usual, 1);
    assert_no_change();
}

Test(changed_rule, a_longer_wait_in_a_queue_is_no_step)
{
    const struct path *const request = path_of(NULL, KIND_OVERLAPPED, "d", "request");
    for (int64_t second = 1; second <= 10; second++) {
        add_instances(scene_update(), request, 100, (second > 5 ? 500 : 10) * NS_PER_MS);
        add_instances(scene_update(), path_named(request, "handle"), 100, 9 * NS_PER_MS);
        scene_moment(second);
    }
    assert_no_change();
}

Test(changed_rule, a_wait_for_a_cpu_is_no_step)
{
    serve_until(5000, nothing, 0);
    serve_until(9900, (struct phase){usual.stack, 12, .state = SAMPLE_READY}, 0);
    assert_no_change();
}

Test(changed_rule, a_task_that_only_comes_less_often_beside_a_slower_one_has_not_changed)
{
    while (played_ms() < 9900) {
        const bool is_slow = played_ms() > 5500;
        PLAY("render", NULL, usual, is_slow ? matching : nothing);
        PLAY("flush", NULL, {"main;flush;send_all", .ms = is_slow ? 20 : 10});
    }
    assert_has(verdict(), "render became");
    assert_lacks(verdict(), "flush became");
}

Test(changed_rule, larger_batches_that_come_less_often_are_no_step)
{
    while (played_ms() < 9900) {
        const int size = played_ms() > 5500 ? 4 : 1;
        PLAY("flush", NULL, {"main;flush;send_all", .ms = 5 * size});
        play_pause(size > 1 ? 30 : 15);
    }
    assert_no_change();
}
