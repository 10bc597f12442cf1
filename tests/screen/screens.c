/* What each screen shows, and narrowing to a thread or a domain. */
#include "screen/scene.h"

SUITE(screens);

TEST_AT_BOTH_SIZES(screens, tree_covers_what_happened_before_attaching)
{
    const struct target *const target = scene_look(size);
    expect("^ itt-top +script \\(%d\\) +up 00:00:.*%s CPU .* RSS .*whole life", target->pid,
           size.columns > SMALL.columns ? " 2 threads .*" : "");
    expect("^>▾ serve .* 3 .*\n +├─ query .* 3 .*\n +└─ reply .* 3 .*\n +flush .* 7 ");
    expect("^ +upload \\(overlap");
    expect("^─ serve ─ \\[net\\]");
    expect("alpha 100%%");
    expect("1 open, the oldest for " DURATION);
    expect("F1Help .*F10Quit");
    pane_quit();
}

TEST_AT_BOTH_SIZES(screens, threads_show_state_and_current_task)
{
    scene_look(size);
    after("2", "TID +THREAD +S +BUSY%%▼ +CPU%%");
    expect("^>[0-9]+ +alpha +S .* " DURATION " +serve › query");
    expect("^ [0-9]+ +beta +S .* - *$");
    expect("^─ alpha ─ in tasks for .*\n +" DURATION " +serve *\n +" DURATION " +query");
    pane_quit();
}

TEST_AT_BOTH_SIZES(screens, counters_plot_their_history)
{
    struct target *const target = scene_watch(size);
    after("8", "^>depth .* 42 ");
    script_do(target, "inc net depth 958");
    expect("^>depth .* 1000 .* 42 +1.00k +▁+▆+");
    expect("^─ depth ─ \\[net\\] now 1000.*\n +█+ 1.00k");
    expect("█ 0 *$");
    pane_quit();
}

Test(screens, a_task_that_never_ends_grows_older)
{
    scene_watch(SMALL);
    const char *const age = "^> *(" DURATION ") +alpha +serve ";
    const double first = seconds_in(after("7", "%s", age));
    WAIT_UNTIL(seconds_in(expect("%s", age)) > first + 0.3);
    after("1", "^>▾ serve +(9[0-9]|10[0-9])\\.[0-9] █+.* 1 +0 *$");
    pane_quit();
}

Test(screens, the_selection_stays_on_its_row_as_the_order_changes)
{
    struct target *const target =
        script_start("clock 1 1000 0; 3* begin_ex d task# 1 0, end_ex d 1 #");
    pane_start(SMALL, "itt-top --no-stacks -d 100ms");
    expect("last");
    after("w w Down", "task3 .*\n> +task2 .*\n +task1 ");
    script_do(target, "begin_ex d task2 1 0; end_ex d 1 50");
    expect("^> +task2 .*\n +task3 .*\n +task1 ");
    script_do(target, "2* begin_ex d new# 1 0, end_ex d 1 #00");
    expect("new2 .*\n +new1 .*\n> +task2 ");
    pane_quit();
}

Test(screens, a_command_that_ends_without_a_task_points_to_its_output)
{
    pane_start(SMALL, "itt-top --no-stacks -d 100ms -- script 'name main; say oops'");
    expect("ended without a task. 9 shows its output");
    after("9", "^>oops");
    pane_quit();
}
