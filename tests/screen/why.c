/* The CPU split and the Why screen, on programs with planted causes. */
#include <stdlib.h>

#include "screen/scene.h"
#include "stacks/support.h"

SUITE(why);

/* The share, the bar and the state that start a line of Why. */
#define LINE(state) "^.*[0-9]%% .*" state " .*"

/* Runs scenes of the stacks suite's program to their end, with stacks sampled. */
static void look_at_causes(struct size size, const char *scenes)
{
    build("causes", "");
    pane_start(size, "itt-top -d 100ms --idle '!rest' -- ./causes %s", scenes);
    expect("command exited");
    expect("whole life");
}

/* The number that ends beneath the end of a title, on the line that starts with a name. */
static double figure_under(const char *title, const char *name)
{
    const int end = spot_of(title).column + (int)strlen(title);
    const char *const start = expect("^.{0,9}%s [^a-z].*$", name);
    return strtod(
        run_ok("printf %%s '%s' | LC_ALL=C.UTF-8 grep -oP '^.{0,%d} \\K[0-9.]+(?= |$)' | tail -1",
               start, end - 2),
        NULL);
}

TEST_AT_BOTH_SIZES(why, tree_and_hot_tell_running_from_blocked)
{
    look_at_causes(size, "compute rest");
    for (int i = 0; i < 2; i++) {
        after(i ? "4" : "1", "%s%%▼.* RUN%%", i ? "SELF" : "TOTAL");
        cr_assert(figure_under("RUN%", "compute") > 3 * (figure_under("RUN%", "rest") + 1));
    }
    if (size.columns == LARGE.columns)
        cr_assert(figure_under("BLOCK%", "rest") > 80 && figure_under("BLOCK%", "compute") < 10);
    cr_assert(run("tmux -S tmux.socket capture-pane -p -e | grep -P 'rest.*38;5;68m[^ ]*[█▉▊▋▌▍▎]'")
                      .status == 0,
              "no bar in the colour of blocked time");
    pane_quit();
}

TEST_AT_BOTH_SIZES(why, a_row_leads_to_its_function_with_file_and_line)
{
    look_at_causes(size, "compute rest");
    after("/ c o m p Enter y", "^ Why › compute .*1 instance");
    expect(LINE("(running|ready)") "inlined_sum causes.c:[0-9]+( \\([0-9]+%%\\))? ← crunch");
    after("Down", "^─ inlined_sum ─ [0-9]+ samples(.*\n)+ inlined_sum causes.c:[0-9]+");
    expect(" crunch causes.c:[0-9]+");
    after("t", "compute › crunch( .*\n.*─| ›) inlined_sum causes.c");
    after("t Escape", "TOTAL%%");
    after("/ r e s t Enter y", LINE("blocked") "sleep");
    after("Down", " nap causes.c:[0-9]+");
    after("6", "▐compute(.*\n)+.*▏crunch");
    after("f", "Enter zooms in");
    expect_no("▏crunch");
    pane_quit();
}

Test(why, the_viewer_samples_unasked_and_the_demo_names_its_hot_function)
{
    pane_start(SMALL, "itt-top --demo -d 200ms");
    expect("compress");
    after("w / r e n d Enter y", "compress.* \\(task\\)(.*\n)+.*find_matches compress.c:[0-9]+");
    expect(LINE("blocked") "template \\(task\\)");
    after("/ c o m p r e s s Enter Enter", "^ Why › request › render › compress");
    after("Escape", "^ Why › request › render  ");
    after("Escape", "^>.* render ");
    pane_quit();
}

Test(why, a_wait_for_a_mutex_names_who_held_it_in_the_window)
{
    /* At 80 columns the line fits only while no other line widens the column STATE. */
    pane_start(LARGE, "itt-top --demo --stacks");
    expect("compact table");
    after("w / q u e r y Enter y", "^ Why › request › query ");
    expect(LINE("blocked") "\\[held by janitor, in compact table] ← pthread_mutex_lock");
    pane_quit();
}

Test(why, it_says_why_it_has_no_functions)
{
    scene_look(SMALL);
    after("y", "no functions with --no-stacks");
    expect(LINE("blocked") "query \\(task\\)");
    pane_quit();
}

Test(why, it_says_what_was_refused_and_shows_the_rest)
{
    build("refuse", "");
    build("causes", "");
    /* Without perf a sleep is seen only by polling, so the task lasts until it has been seen. */
    pane_start(SMALL, "./refuse perf itt-top -d 100ms --stacks -- ./causes linger");
    expect("^> +linger");
    after("y", "^ Why(.*\n)+.*perf_event_open(.*\n)+.*PERFMON(.*\n)+ SHARE");
    expect(LINE("blocked") "usleep ← linger causes.c");
    run_ok("touch go");
    expect("command exited");
    pane_quit();
}

Test(why, a_recording_has_its_stacks_or_says_that_it_has_none)
{
    build("causes", "");
    run_ok("itt-top record -o with.db --stacks -- ./causes compute;"
           "itt-top record -o without.db -- ./causes rest");
    pane_start(SMALL, "itt-top with.db");
    after("1", " END ");
    after("y", "inlined_sum causes.c");
    pane_quit();
    pane_start(SMALL, "itt-top without.db");
    after("1", " END ");
    after("y", "The recording has no stacks");
    expect(LINE("blocked") "its own code");
    pane_quit();
}

TEST_AT_BOTH_SIZES(why, a_waiter_names_the_holder_and_shows_its_stack_now)
{
    build("waits", "");
    target_start("itt-top exec -- ./waits");
    pane_start(size, "itt-top -d 100ms");
    expect("hold");
    after("2", "WAITS FOR(.*\n)+.* plain .* main .* wait");
    after("/ p l a i n Enter", "^ waits for a lock held by main \\([0-9]+\\), in hold");
    after("y", "^ Why › plain(.*\n)+.*now in wait, for .*\n.*held by main");
    expect("─ wait_for_lock waits.c:[0-9]+");
    after("Escape", "CURRENT TASK");
    after("7 / r o b u s t Enter y", "^ all threads › robust(.*\n)+ Why › wait");
    expect("─ wait_for_lock waits.c:[0-9]+");
    pane_quit();
}

Test(why, the_time_outside_any_task_has_functions_too)
{
    script_start("begin d work; end d");
    pane_start(SMALL, "itt-top -d 100ms");
    after("End", "^> +\\(outside any task\\)");
    after("S", "Select one");
    after("y", "^ Why › \\(outside any task\\)");
    expect(LINE("blocked") "getdelim");
    after("6 End Enter", "▐\\(outside any task\\)(.*\n)+.*▏main");
    pane_quit();
}

Test(why, a_rival_on_the_same_core_is_blamed_and_not_the_code)
{
    look_at_causes(SMALL, "starve");
    expect("READY%%(.*\n)+.*starve ⚠");
    after("y", "ready █+.? [3-9][0-9]%%.*\n.*starve waits [0-9]+%% of its time for a CPU");
    after("2", "THREAD .*READY%%");
    cr_assert(figure_under("READY%", "causes") > 30);
    pane_quit();
}

Test(why, a_loss_of_stacks_is_said_beside_them_until_the_window_has_passed_it)
{
    build("causes", "");
    target_start("itt-top exec -- ./causes linger deep linger");
    pane_start(SMALL, "itt-top -d 100ms --stacks");
    expect("^> +linger");
    after("y", LINE("blocked") "← linger");
    run_ok("touch go");
    after("w", "Some stacks were too deep");
    after("Escape", "TOTAL%%");
    expect_no("too deep");
    after("w w / l i n g Enter y", "last 1s(.*\n)+ Why › linger");
    expect_no("too deep");
    after("!", "stacks_cut +Some stacks were too deep");
    press("q");
    pane_quit();
}

Test(why, a_line_passes_over_the_standard_library_to_reach_the_programs_function)
{
    run_ok("c++ -g -o guarded " PROGRAMS "guarded.cpp" WITH_ITT);
    target_start("itt-top exec -- ./guarded");
    WAIT_UNTIL(strstr(run("itt-top report").out, "query"));
    pane_start(LARGE, "itt-top -d 100ms");
    after("y", "pthread_mutex_lock ← look_up guarded.cpp:[0-9]+ ← main");
    after("Down", " std::mutex::lock ");
    pane_quit();
}
