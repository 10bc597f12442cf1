/* What each screen shows, and narrowing to a thread or a domain. */
#include "screen/scene.h"

SUITE(screens);

TEST_AT_BOTH_SIZES(screens, tree_covers_what_happened_before_attaching)
{
    const struct target *const target = scene_look(size);
    expect("^ itt-top +script \\(%d\\) +up 00:00:.* 2 threads .*whole life", target->pid);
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

TEST_AT_BOTH_SIZES(screens, domains_sum_their_tasks)
{
    scene_look(size);
    after("3", "^ DOMAIN +TOTAL%%▼");
    expect("^>net .* 6 .*\n db .* 3 .*\n disk .* 7 ");
    pane_quit();
}

TEST_AT_BOTH_SIZES(screens, hot_names_callers_and_callees)
{
    scene_look(size);
    after("4", "SELF%%▼.*\n>query ");
    expect("Callers +Callees: none.*\n.*100.0%% serve");
    after("/ s e r v Enter", "\\(outermost\\) +[0-9.]+%% query");
    after("/ r e p l Enter Enter", "^> └─ reply");
    after("Escape", "^>reply");
    pane_quit();
}

TEST_AT_BOTH_SIZES(screens, timeline_has_a_lane_for_each_thread)
{
    scene_look(size);
    after("5 *", "^▸alpha .*▐serve *▶.*\n .*▐query *▶");
    expect("^ beta ");
    expect("^ overlapped .*▐upload *▶");
    expect("began -" DURATION " on alpha, still open after");
    pane_quit();
}

TEST_AT_BOTH_SIZES(screens, flame_starts_on_the_widest_bar_and_zooms)
{
    script_start("@1 begin d wide; @1 begin d inner; @2 begin d wide; @2 begin d inner;"
                 "@3 begin d wide; @3 begin d other; begin d a_narrow; sleep 200");
    pane_start(size, "itt-top -d 1h");
    after("6", "Enter zooms in.*\n ▐a_narrow +▐wide.*\n +▐inner +▐other");
    expect("^─ wide ─");
    after("Left", "^─ a_narrow ─");
    after("Right Down", "^─ inner ─ wide");
    after("Right", "^─ other ─ wide");
    after("Enter", "100.0%% of it. Esc zooms out.*\n ▐other *$");
    after("-", "Esc zooms out.*\n ▐wide");
    after("Escape", "Enter zooms in");
    after("Up +", "Esc zooms out.*\n ▐wide");
    after("*", "Enter zooms in");
    after("s", "still open after");
    pane_quit();
}

TEST_AT_BOTH_SIZES(screens, open_lists_the_oldest_first)
{
    scene_look(size);
    after("7", "AGE▼ +THREAD.*\n>.* alpha +serve +net.*\n.* alpha +serve › query +db.*\n"
               ".* beta +upload \\(overlapped\\)");
    after("Down s", "^─ query ─ serve.*\n began .* still open");
    after("Escape", "^>.*serve › query");
    after("Enter", "^ all threads › alpha");
    expect("^> ├─ query");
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

TEST_AT_BOTH_SIZES(screens, enter_narrows_to_a_thread_and_a_domain)
{
    scene_look(size);
    after("2 Enter", "^ all threads › alpha *$");
    expect("^>▾ serve");
    expect_no("flush|upload");
    after("3", "^>net .*\n db ");
    expect_no("disk");
    after("Down Enter", "^ all threads › alpha › db *$");
    expect("serve .*\n.*└─ query");
    expect_no("reply");
    after("5", "^▸alpha");
    expect_no("beta");

    after("Escape", "^ all threads › alpha *$");
    expect("^>db ");
    after("BSpace", "^ all threads *$");
    expect("^>[0-9]+ +alpha");
    after("1", "flush");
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
    pane_start(SMALL, "itt-top -d 100ms");
    expect("last");
    after("w w Down", "task3 .*\n> +task2 .*\n +task1 ");
    script_do(target, "begin_ex d task2 1 0; end_ex d 1 50");
    expect("^> +task2 .*\n +task3 .*\n +task1 ");
    script_do(target, "2* begin_ex d new# 1 0, end_ex d 1 #00");
    expect("new2 .*\n +new1 .*\n> +task2 ");
    pane_quit();
}

Test(screens, empty_screens_say_why)
{
    script_start("begin d work; end d");
    pane_start(SMALL, "itt-top -d 1h");
    after("7", "No task is open");
    after("8", "No counters");
    after("1 \\ z z Enter", "Nothing matches the filter");
    pane_quit();
}

Test(screens, a_command_that_ends_without_a_task_points_to_its_output)
{
    pane_start(SMALL, "itt-top -d 100ms -- script 'name main; say oops'");
    expect("ended without a task. 9 shows its output");
    after("9", "^>oops");
    pane_quit();
}
