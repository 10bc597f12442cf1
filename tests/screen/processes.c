/* Several processes, and processes that come, stop, go and die. */
#include <signal.h>
#include <stdlib.h>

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
    pane_start(size, "itt-top --no-stacks -d 1h");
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
    /* The screen never changes by itself. */
    expect("^.{1,3}late ");
    after("0", " %d .* alive", second->pid);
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
    pane_start(SMALL, "itt-top --no-stacks -p %d", target->pid);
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

/* WALL and CPU are the only durations side by side in a row. */
#define CPU_IN_ROW " " DURATION " +(" DURATION "|0) +[0-9.]+ "

Test(processes, cpu_includes_threads_that_make_no_itt_call)
{
    /* Thread 1 only joins a thread that was never started, over and over. */
    struct target *const target = script_start("begin d work; end d");
    script_do(target, "@1 2000000* join 9");
    pane_start(LARGE, "itt-top --no-stacks -d 1h");
    const double of_thread = seconds_in(after("2", "script +S .*" CPU_IN_ROW));
    const double of_process = seconds_in(after("0", " alive .*" CPU_IN_ROW));
    cr_assert(of_process > of_thread + 0.03, "%g, with %g in the thread", of_process, of_thread);
    pane_quit();
}

Test(processes, one_that_cannot_be_read_is_named_on_every_screen)
{
    const struct target *const lost = script_start("begin d lost");
    run_ok("printf 'not ours' | dd conv=notrunc of=$(echo $ITT_TOP_DIR/*)");
    scene_start();
    pane_start(LARGE, "itt-top --no-stacks -d 1h");
    expect("TASK(.*\n)+ ⚠ .*%s.*\n.*F1Help", getenv("ITT_TOP_DIR"));
    after("5", "/cell(.*\n)+ ⚠ .*\n.*F1Help");
    after("!", "│ unreadable ");
    press("q");
    pane_quit();
    kill(lost->pid, SIGKILL);
}

Test(processes, a_paused_one_says_so)
{
    struct target *const paused = script_start("name main; pause; begin d unseen; end d");
    pane_start(SMALL, "itt-top --no-stacks -d 100ms");
    expect("up [0-9:]+ +paused");
    expect("must call __itt_resume");
    script_start("begin d other");
    expect("2 alive +1 paused");
    after("0", " %d .* paused ", paused->pid);
    script_do(paused, "resume");
    expect_no("paused");
    pane_quit();
}

Test(processes, those_without_tasks_do_not_take_the_first_screen)
{
    const pid_t idle = script_start("name launcher")->pid;
    const pid_t busy = script_start("begin d work")->pid;
    pane_start(SMALL, "itt-top --no-stacks -d 1h");
    expect("2 processes");
    expect("^> +work ");
    expect_no("SLOWEST");
    after("0", " %d .*\n %d ", busy, idle);
    expect_no("LAGS IN");
    pane_quit();
}
