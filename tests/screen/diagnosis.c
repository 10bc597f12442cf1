/* Warnings, and the walk-throughs of the manual. */
#include "screen/pane.h"

SUITE(diagnosis);

TEST_AT_BOTH_SIZES(diagnosis, a_collector_warning_marks_its_row_and_is_explained)
{
    script_start("begin a fine; end a; begin a crossed; end b; end a; end a");
    pane_start(size, "itt-top --no-stacks -d 1h");
    expect("⚠ 2 warnings");
    expect("crossed ⚠");
    expect_no("fine ⚠");
    after("/ c r o Enter", "⚠ domain_mismatch: ! explains");
    after("!", "domain_mismatch +crossed: An end named a domain");
    expect("unmatched_end ×2 +An end had no open task");
    press("q");
    pane_quit();
}

Test(diagnosis, a_task_too_short_to_measure_has_a_quiet_note)
{
    script_start("10000* begin_ex d blink 0 5, end_ex d 0 5");
    pane_start(SMALL, "itt-top --no-stacks -d 1h");
    expect("blink ·");
    expect("· 1 note");
    expect("· too_short: ! explains");
    expect_no("⚠");
    after("!", "too_short +blink: A task is so short");
    press("q");
    pane_quit();
}

Test(diagnosis, a_stuck_task_is_marked_and_a_main_loop_is_not)
{
    struct target *const target =
        script_start("@1 name looper; @1 begin d main_loop; @2 name worker;"
                     "@2 20* begin d job, end d; @2 begin d job");
    pane_start(SMALL, "itt-top --no-stacks -d 100ms");
    expect("job ⚠");
    expect("⚠ 1 warning");
    assert_lacks(screen_text(), "main_loop ⚠");
    after("/ j o b Enter", "1 open, the oldest for " DURATION);
    after("!", "stuck +job has been stuck for " DURATION " on worker");
    press("q");
    script_do(target, "@2 end d");
    expect_no("⚠");
    pane_quit();
}

TEST_AT_BOTH_SIZES(diagnosis, the_outlier_of_the_demo_leads_to_the_janitor)
{
    pane_start(size, "itt-top --no-stacks --demo -d 100ms");
    expect("▾ request(.*\n)+ TIMELINE(.*\n)+ overlapped ");
    expect("TIMELINE(.*\n)+ gpu \\(clock 1\\)");
    after("/ q u e r y Enter d", "^─ query ─ request");
    expect("max ~(1[6-9].ms|[2-9][0-9].ms|[0-9.]+s)");
    after("d d s", "^ janitor .*compact table");
    expect("^─ query ─ request.*\n began .* on worker-[0-2]");
    pane_quit();
    assert_lacks(screen_text(), "output is in");
    WAIT_UNTIL(!*run_ok("ls -A $ITT_TOP_DIR"));
}

TEST_AT_BOTH_SIZES(diagnosis, a_deadlock_shows_who_waits_in_what)
{
    script_start("@1 name teller; @2 name auditor;"
                 "@1 20* begin d transfer, begin d lock%20B, end d, end d;"
                 "@2 20* begin d audit, begin d lock%20A, end d, end d;"
                 "@1 begin d transfer; @2 begin d audit; @1 begin d lock%20B; @2 begin d lock%20A");
    pane_start(size, "itt-top --no-stacks -d 100ms");
    expect("⚠ 2 warnings");
    after("2", "teller +S .* 0\\.0 .*transfer › lock B ⚠");
    expect("auditor +S .*audit › lock A ⚠");
    after("7", "AGE▼.*\n>.* teller +transfer › lock B ⚠.*\n.* auditor +audit › lock A ⚠.*\n *\n");
    expect("lock B ⚠ its p99 is");
    after("!", "stuck +lock B has been stuck for " DURATION " on teller");
    press("q");
    pane_quit();
}

Test(diagnosis, a_hang_is_marked_at_its_innermost_task_even_if_that_is_new)
{
    script_start("name worker; begin d loop; 20* begin d job, end d; begin d job; begin d rare");
    pane_start(SMALL, "itt-top --no-stacks -d 100ms");
    after("7", "AGE▼.*\n>.* worker +loop › job › rare ⚠.*\n *\n");
    pane_quit();
}
