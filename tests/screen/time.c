/* Windows, freezing and stepping, on a live process and on a recording. */
#include "screen/scene.h"

SUITE(time);

#define AGE_OF_SERVE "^> *(" DURATION ") +alpha +serve "

TEST_AT_BOTH_SIZES(time, freeze_holds_the_screen_and_loses_nothing)
{
    struct target *const target = scene_watch(size);
    after("Space", "FROZEN");
    script_do(target, "begin d newcomer; end d");
    const double behind = seconds_in(expect("(" DURATION ") ago"));
    WAIT_UNTIL(seconds_in(expect("(" DURATION ") ago")) > behind + 0.3);
    assert_lacks(screen_text(), "newcomer");
    after("Z", "newcomer");
    expect_no("FROZEN");
    pane_quit();
}

/* Presses a key that moves in time, and gives the age that a task has then. */
static double age_after(const char *key, double before)
{
    press(key);
    double age;
    WAIT_UNTIL((age = seconds_in(expect(AGE_OF_SERVE))) != before);
    return age;
}

TEST_AT_BOTH_SIZES(time, steps_go_back_and_forth)
{
    scene_watch(size);
    expect("last ([4-9]..ms|[1-5]s)");
    after("7 Space", "FROZEN");
    const double frozen = seconds_in(expect(AGE_OF_SERVE));
    const double earlier = age_after("[", frozen);
    cr_assert(earlier < frozen);
    cr_assert(age_after("]", earlier) == frozen);
    cr_assert(age_after("{", frozen) < earlier);
    expect("whole life");
    press("}");
    expect_no("FROZEN");
    pane_quit();
}

Test(time, standby_is_said_and_so_is_the_time_that_figures_cover)
{
    struct target *const target = target_start("itt-top exec --standby -- script");
    script_do(target, "begin d unseen; end d; sleep 300");
    pane_start(SMALL, "itt-top --no-stacks -d 1h");
    expect("^ itt-top .* up .* standby");
    expect("figures cover " DURATION ", out of standby");
    expect("The collector is in standby, and has counted nothing");
    pane_quit();
}

Test(time, a_time_of_day_leads_back_into_the_history_held)
{
    scene_watch(SMALL);
    expect("last [2-5]s");
    const char *const newest = after("@ x Enter", "Give a time of day from .* to ([0-9:]{8})");
    press("@");
    type(newest);
    after("Enter", "FROZEN");
    pane_quit();
}

TEST_AT_BOTH_SIZES(time, windows_choose_what_counts)
{
    struct target *const target = scene_watch(size);
    after("F6 C", "COUNT▼");
    expect("last ");
    after("w w", "whole life");
    expect("flush .* 7 ");
    after("r", "since restart");
    script_do(target, "@2 123* begin disk flush, end disk");
    expect("flush .* 123 ");
    after("w w w", "whole life");
    expect("flush .* 130 ");
    after("w", "last (1s|...ms)");
    expect_no("flush .* (123|130) ");
    pane_quit();
}

/* The counter "tick" rises through it, so the screen tells which moment it shows. */
static void record_ticks(void)
{
    run_ok("itt-top record -o ticks.db -d 50ms -- script 'name ticker; open d flight 1;"
           "30* begin d outer, begin d inner, inc d tick, sleep 40, end d, end d'");
}

static void press_until(const char *keys, const char *pattern)
{
    for (int presses = 0; !screen_has(pattern); presses++) {
        cr_assert(presses < 100, "%s never gave /%s/:\n%s", keys, pattern, screen_text());
        press(keys);
    }
}

TEST_AT_BOTH_SIZES(time, a_recording_plays_pauses_steps_and_seeks)
{
    record_ticks();
    pane_start(size, "itt-top ticks.db");
    after("8", " END ");
    expect("exited");
    expect("now 30 ");

    after("Space { { { { { { { { { { { {", "PAUSED +[0-9:]{8} +00:00:00 / ");
    expect_no("exited|now 30 ");
    press_until("]", "now [12][0-9] ");
    press_until("}", "now 30 ");
    press_until("[", "now [12][0-9] ");
    after("Space", " END ");
    expect("now 30 ");

    press_until("{ { { { { { { {", "PLAYING");
    expect(" END ");
    pane_quit();
}

TEST_AT_BOTH_SIZES(time, a_recording_has_every_screen)
{
    static const char *const signs[] = {
        "script +exited", "▾ outer .* 30 .*\n +└─ inner", "[0-9] +ticker ",    "^>d .* 60 ",
        "100.0% outer",   "^ overlapped .*flight",        "▐outer.*\n ▐inner", "ticker +flight",
        "^>tick .* 30 "};
    record_ticks();
    pane_start(size, "itt-top ticks.db");
    after("} } } } } } } } } } }", " END ");
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        after(text("%zu", i), "%s", signs[i]);
    after("1 s", "^─ outer .*\n began .* on ticker, lasted");
    pane_quit();
}
