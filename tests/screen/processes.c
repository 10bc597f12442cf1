/* Several processes, and processes that come, stop, go and die. */
#include <signal.h>

#include "screen/scene.h"

SUITE(processes);

static struct target *start_rank(const char *label, int compute_ms, int wait_ms)
{
    struct target *const target = target_start("env ITT_TOP_LABEL=%s itt-top exec script", label);
    script_do(target,
              "clock 1 1000 0; begin d only_%s; end d; begin_ex d compute 1 0; end_ex d 1 %d;"
              "begin_ex d wait 1 0; end_ex d 1 %d",
              label, compute_ms, wait_ms);
    return target;
}

TEST_AT_BOTH_SIZES(processes, the_list_opens_first_and_names_the_straggler)
{
    start_rank("r2", 10, 31);
    const pid_t slow = start_rank("r1", 40, 1)->pid;
    start_rank("r0", 10, 30);
    pane_start(size, "itt-top -d 1h");
    expect("3 processes +3 alive");
    expect("LABEL▲.*\n> +all .*\n r0 .*\n r1 +%d .* alive .*2.0× compute.*\n r2 ", slow);
    expect_no("× wait");

    after("Enter", "compute .* r1 +2.0×");
    after("/ c o m p Enter", "slowest in r1 script, at 40.0ms each");
    expect("r1 67%% +r[02] 17%%");
    after("2", "^.r1 script ");
    after("5", "^▸r0 script.*\n(.*\n)+ r1 script.*\n(.*\n)+ r2 script");
    after("Escape", "LABEL▲");

    after("Down Down Enter", "all processes › script\\[r1\\] \\(%d\\)", slow);
    expect("only_r1");
    expect_no("only_r[02]");
    after("Escape", "^>r1 ");
    pane_quit();
}

TEST_AT_BOTH_SIZES(processes, the_empty_screen_keeps_looking_as_they_come_and_go)
{
    pane_start(size, "itt-top -d 100ms");
    expect("No instrumented process yet");
    expect("itt-top exec -- ./program");

    struct target *const first = script_start("begin d early");
    expect("^> +early");
    struct target *const second = script_start("begin d late");
    expect("2 processes +2 alive");
    expect(" %d .* alive", second->pid);
    target_finish(first, 0);
    expect(" %d .* exited", first->pid);
    target_finish(second, SIGKILL);
    expect(" %d .* terminated", second->pid);
    after("Enter", "early");
    expect("late");
    pane_quit();
}

Test(processes, a_killed_one_shows_what_it_was_in)
{
    struct target *const target = scene_start();
    script_do(target, "begin d last; end d");
    target_finish(target, SIGKILL);
    pane_start(SMALL, "itt-top -p %d", target->pid);
    expect("terminated ≥00:00:.*whole life");
    expect("flush .* 7 ");
    after("7", "≥" DURATION " +alpha +serve › query");
    after("2", "alpha .*≥" DURATION " +serve › query");
    pane_quit();
}

Test(processes, a_stopped_one_does_not_stop_the_viewer)
{
    struct target *const target = scene_watch(SMALL);
    kill(target->pid, SIGSTOP);
    const char *const age = "alpha +T .* (" DURATION ") +serve";
    const double first = seconds_in(after("2", "%s", age));
    WAIT_UNTIL(seconds_in(expect("%s", age)) > first + 0.2);
    kill(target->pid, SIGCONT);
    expect("alpha +S ");
    pane_quit();
}

Test(processes, cpu_includes_threads_that_make_no_itt_call)
{
    /* Waiting for a thread that was never started is all the work that thread 1 does. */
    struct target *const target = script_start("begin d work; end d");
    script_do(target, "@1 2000000* join 9");
    pane_start(LARGE, "itt-top -d 1h");
    const double of_thread =
        seconds_in(after("2", "^>.* " DURATION " +(" DURATION ") +[0-9.]+ +0 "));
    const double of_process =
        seconds_in(after("0", " alive .* " DURATION " +(" DURATION ") +[0-9.]+ +0 "));
    cr_assert(of_process > of_thread + 0.03, "%g, with %g in the thread", of_process, of_thread);
    pane_quit();
}

Test(processes, one_that_cannot_be_read_is_named_on_every_screen)
{
    scene_start();
    const struct target *const other = script_start("begin d lost");
    kill(other->pid, SIGSTOP);
    run_ok("printf 'not ours' | dd conv=notrunc of=$(ls $ITT_TOP_DIR/*%d* | head -1)", other->pid);
    pane_start(LARGE, "itt-top -d 1h");
    expect("^ ⚠ .*%d.*\n.*F1Help", other->pid);
    after("5", "/cell(.*\n)+ ⚠ .*%d", other->pid);
    after("!", "unreadable +.*%d", other->pid);
    press("q");
    pane_quit();
    kill(other->pid, SIGKILL);
}
