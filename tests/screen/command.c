/* A command that the viewer launches: its output, its end, and quitting before that. */
#include <signal.h>
#include <stdlib.h>

#include "screen/pane.h"

SUITE(command);

static const char *log_named_on_exit(void)
{
    expect("output is in");
    return run_ok(
        "cat \"$(tmux -S tmux.socket capture-pane -p -J | sed -n 's/.*output is in //p')\"");
}

TEST_AT_BOTH_SIZES(command, its_output_has_a_screen_that_follows_it)
{
    run_ok("mkfifo go");
    pane_start(
        size,
        "itt-top -d 100ms -- sh -c 'seq 100; echo oops >&2; cat go; script \"begin d work\"'");
    expect("has made no ITT call yet");
    after("9", "^ 100 *\n>oops");
    click("OUTPUT");
    after("Home", "^>1 *\n 2 *\n 3");
    after("/ 7 7 Enter", "^>77");
    after("End", "^>oops");
    run_ok("printf 'half\\r\\033[1mwhole\\033[0m\\n' > go");
    expect("^ oops *\n>whole *$");
    expect("command exited with 0");
    pane_quit();
    assert_has(log_named_on_exit(), "100\noops\n");
}

Test(command, the_last_state_stays_after_it_ends)
{
    pane_start(
        SMALL,
        "itt-top --no-stacks -- script '5* begin d work, end d; begin d unfinished; exit 3'");
    expect("command exited with 3");
    expect("exited 00:00:.*whole life");
    expect("work .* 5 ");
    after("7", "unfinished");
    press("q");
    assert_is(pane_finish(), 3);
    cr_assert_str_empty(run_ok("ls -A $ITT_TOP_DIR"));
}

Test(command, one_without_itt_calls_is_explained)
{
    pane_start(SMALL, "itt-top --no-stacks -- true");
    expect("ended without an ITT call");
    press("q");
    assert_is(pane_finish(), 125);
}

Test(command, one_that_is_sampled_needs_no_itt_call)
{
    pane_start(LARGE, "itt-top -d 100ms -- sh -c 'until [ -e go ]; do sleep 0.2; done'");
    expect("wait4|nanosleep");
    run_ok("touch go");
    expect("command exited with 0");
    press("q");
    assert_is(pane_finish(), 0);
}

static pid_t launch_waiting_script(void)
{
    /* It ends by itself, in case the test fails before stopping it. */
    pane_start(SMALL,
               "itt-top --no-stacks -d 100ms -- script 'say hello; begin d work; sleep 60000'");
    return (pid_t)strtol(expect("script \\(([0-9]+)\\)"), NULL, 10);
}

Test(command, quitting_asks_and_can_stop_it)
{
    const pid_t pid = launch_waiting_script();
    after("q", "The command is still running");
    press("Escape");
    expect_no("still running");
    assert_is(kill(pid, 0), 0);
    press("q Enter");
    assert_is(pane_finish(), 128 + SIGTERM);
    assert_is(kill(pid, 0), -1);
    cr_assert_str_eq(log_named_on_exit(), "hello\n");
}

Test(command, quitting_can_leave_it_running)
{
    const pid_t pid = launch_waiting_script();
    press("q l");
    const int status = pane_finish();
    const struct result listed = run("itt-top list");
    assert_is(kill(pid, SIGKILL), 0);
    assert_is(status, 0);
    assert_has(listed.out, "alive");
    expect("runs on as process %d", pid);
}

Test(command, an_interrupt_reaches_it)
{
    const pid_t pid = launch_waiting_script();
    press("C-c");
    assert_is(pane_finish(), 128 + SIGINT);
    assert_is(kill(pid, 0), -1);
}
