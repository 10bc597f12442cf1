/* Taking the terminal, living with what happens to it, and giving it back. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "screen/scene.h"

SUITE(terminal);

static void expect_taken(void)
{
    WAIT_UNTIL(strcmp(pane_variable("alternate_on"), "1") == 0);
    WAIT_UNTIL(strcmp(pane_variable("mouse_any_flag"), "1") == 0);
    assert_has(run_ok("stty -a < %s", pane_variable("pane_tty")), "-icanon");
}

Test(terminal, without_one_it_prints_the_report)
{
    assert_has(run_ok("itt-top -- script 'begin d work; end d'"), "work  [d]");
}

Test(terminal, is_restored_after_quitting)
{
    scene_watch(SMALL);
    expect_taken();
    pane_quit();
    expect_no("serve");
}

Test(terminal, is_restored_after_signals)
{
    static const int numbers[] = {SIGTERM, SIGHUP, SIGQUIT, SIGINT};
    scene_start();
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        pane_start(SMALL, "itt-top --no-stacks -d 1h");
        expect("serve");
        if (numbers[i] == SIGINT)
            press("C-c");
        else
            kill(pane_pid(), numbers[i]);
        assert_is(pane_finish(), numbers[i] == SIGINT ? 0 : 128 + numbers[i]);
    }
}

Test(terminal, is_given_back_while_suspended)
{
    scene_start();
    /* Unlike bash, dash does not mend the settings that a stopped job leaves. */
    pane_start(SMALL, "env PS1=ready: ENV= sh -i");
    expect("^ready:");
    type("itt-top -d 1h\n");
    expect("^>▾ serve");
    after("C-z", "Stopped");
    assert_is(*pane_variable("alternate_on"), '0');
    assert_is(*pane_variable("mouse_any_flag"), '0');
    run_ok("stty -g < %s | diff - stty.before", pane_variable("pane_tty"));

    pane_resize((struct size){120, 30});
    type("fg; echo status $?\n");
    expect("wall time, whole life");
    expect_taken();
    after("Down", "^> ├─ query");
    after("q", "^status 0");
    type("exit\n");
    assert_is(pane_finish(), 0);
}

static bool is_running(pid_t pid)
{
    return run("grep -q '^State:.[^Z]' /proc/%d/status", pid).status == 0;
}

/* In a session of its own, it is sent no SIGHUP, and has to notice for itself. */
Test(terminal, the_viewer_exits_when_it_goes_away)
{
    scene_start();
    pane_start(SMALL, "setsid -w itt-top --no-stacks -d 1h");
    expect("serve");
    const pid_t pid = pane_pid();
    cr_assert_str_eq(run_ok("cat /proc/%d/comm", pid), "itt-top\n");
    tmux("kill-session");
    WAIT_UNTIL(!is_running(pid));
    unlink("pane.pid");
}

static long cpu_ticks(pid_t pid)
{
    return strtol(run_ok("awk '{print $14 + $15}' /proc/%d/stat", pid), NULL, 10);
}

Test(terminal, an_idle_viewer_does_not_spin)
{
    scene_watch(SMALL);
    after("Space", "FROZEN");
    const long before = cpu_ticks(pane_pid());
    expect("[1-9][.0-9]*s ago");
    assert_between(cpu_ticks(pane_pid()) - before, 0, 25);
    pane_quit();
}

Test(terminal, an_unusable_type_is_named)
{
    pane_start(LARGE, "env TERM=no-such-terminal itt-top");
    assert_is(pane_finish(), 1);
    expect("unknown terminal type 'no-such-terminal'; set TERM");
    pane_start(LARGE, "env TERM=dumb itt-top");
    assert_is(pane_finish(), 1);
    expect("'dumb' cannot move its cursor");
    pane_start(LARGE, "env -u TERM itt-top");
    assert_is(pane_finish(), 1);
    expect("TERM is not set");
}

Test(terminal, keys_come_from_it_when_input_is_redirected)
{
    scene_start();
    pane_start(SMALL, "itt-top --no-stacks -d 1h < /dev/null");
    expect("^>▾ serve");
    after("Down", "^> ├─ query");
    pane_quit();
}

/* tmux passes on only a few sizes a second, so the storm goes straight to the terminal device. */
static void storm(uint64_t *seed, const char *sign)
{
    require(access("/proc/self/io", R_OK) == 0, "a kernel that accounts for I/O");
    const char *const device = pane_variable("pane_tty");
    const char *sizes = "1,1 200,1 1,50 2,2 7,5";
    for (int i = 0; i < 10; i++)
        sizes = text("%s %d,%d", sizes, 1 + (int)random_below(seed, i % 2 ? 30 : 200),
                     1 + (int)random_below(seed, i % 3 ? 20 : 50));
    /* Each size causes a redraw, which shows as more bytes written. */
    run_ok("written() { while read -r key n; do [ $key = wchar: ] && break; done < /proc/%d/io; };"
           "for size in %s 200,50; do written; before=$n;"
           "  stty -F %s cols ${size%%,*} rows ${size#*,};"
           "  for i in {1..500}; do written; [ $n = $before ] || break; sleep 0.002; done;"
           "done",
           pane_pid(), sizes, device);
    expect("%s", sign);
}

Test(terminal, every_screen_survives_a_storm_of_resizes)
{
    static const char *const stops[][2] = {
        {"0", "COMMAND"}, {"1", "TREND"},   {"2", "CURRENT TASK"}, {"3", "^ DOMAIN"},
        {"4", "Callers"}, {"5", "/cell"},   {"6", "full width"},   {"7", "AGE▼"},
        {"8", "HISTORY"}, {"9", "^>hello"}, {"1 d", "TREND"},      {"5 Left", "held at"}};
    uint64_t seed = 1;
    pane_start(
        LARGE,
        "itt-top --no-stacks -d 100ms -- script 'say hello; inc d n; begin d 日本語; end d; end d;"
        "fork; begin d child; exit; open d o 1; 9* begin d deep#; hang'");
    expect("2 processes");
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        after(stops[i][0], "%s", stops[i][1]);
        storm(&seed, stops[i][1]);
    }
    press("q s");
    assert_is(pane_finish(), 128 + SIGTERM);
}

Test(terminal, every_dialog_survives_a_storm_of_resizes)
{
    static const char *const stops[][2] = {
        {"?", "─ Help ─"},   {"!", "unmatched_end"},       {"F6", "─ Sort by ─"},
        {"e", "─ Export ─"}, {"e Enter", "─ Export as ─"}, {"e Enter Enter", "Save as:"},
        {"/ w", "Search:"},  {"q", "still running"}};
    uint64_t seed = 2;
    pane_start(LARGE, "itt-top --no-stacks -d 100ms -- script 'begin d work; end d; end d; hang'");
    expect("1 warning");
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        after(stops[i][0], "%s", stops[i][1]);
        storm(&seed, stops[i][1]);
        press("Escape");
        expect_no("%s", stops[i][1]);
    }
    press("q s");
    assert_is(pane_finish(), 128 + SIGTERM);
}

Test(terminal, keys_work_in_a_single_cell)
{
    scene_watch(SMALL);
    pane_resize((struct size){1, 1});
    WAIT_UNTIL(strcmp(run_ok("stty size < %s", pane_variable("pane_tty")), "1 1\n") == 0);
    for (int screen = 0; screen <= 8; screen++)
        press(text("%d Down Right PageDown + - * < > n End Home . d s ? End q", screen));
    press("1 / s e r v e Enter Right");
    pane_resize(LARGE);
    expect("^>▾ serve .* net");
    assert_is(spot_of("F1Help").line, LARGE.lines - 1);
    pane_quit();
}
