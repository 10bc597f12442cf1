/* The timeline: lanes of real spans, following the present, and what it does not hold. */
#include "screen/scene.h"

SUITE(timeline);

Test(timeline, follows_the_present_until_it_is_held)
{
    struct target *const target = script_start("name main; begin d first");
    pane_start(SMALL, "itt-top --no-stacks -d 100ms");
    after("5", "^▸main .*▶");
    script_do(target, "end d; begin d second");
    expect("second *▶");
    after("Left", "held at");
    const char *const edge = expect("held at [0-9:.]+");
    script_do(target, "end d; begin d third; sleep 300");
    after("7", "third");
    after("5", "%s", edge);
    after("G", "third *▶");
    pane_quit();
}

TEST_AT_BOTH_SIZES(timeline, overlapped_tasks_are_packed)
{
    scene_look_back(size,
                    "name one; @1 name two; open d long 1; sleep 20; open d left 2; sleep 200;"
                    "@1 close d 2; sleep 20; open d right 3; sleep 200; close d 3; close d 1");
    after("5 *", "^.overlapped .*▐long.*\n +▐left.*▐right.*\n *\n");
    click("▐(left)");
    expect("began -" DURATION " on one, ended on two, lasted");
    pane_quit();
}

Test(timeline, other_kinds_and_clocks_have_their_own_lanes)
{
    scene_look_back(SMALL,
                    "name gpu; clock 1 1000 0; begin_ex d kernel 1 0; end_ex d 1 100; frame scene;"
                    "region d phase 1; sleep 100; marker d here; sleep 100; frame_end scene;"
                    "region_end d 1");
    after("5 *", "^▸gpu \\(clock 1\\) .*▐ker");
    expect("^ frames .*▐scene");
    expect("^ regions .*▐phase");
    click("^ markers +(◆)");
    expect("^─ here .*\n at -" DURATION " on gpu");
    pane_quit();
}

Test(timeline, a_flood_hides_no_slow_task_and_does_not_look_idle)
{
    scene_look_back(LARGE,
                    "name flood; @1 name calm; @1 begin d steady;"
                    "1* begin d slow, sleep 100, end d; 150000* begin d tiny, end d; @1 end d");
    after("5", "^.calm +▐steady");
    expect("^ flood .*[▒▓]{2}");
    after("1 / s l o w Enter s", "^─ slow ─");

    /* Few of the tiny tasks are held, and the cursor says so in the first cell without one. */
    struct spot spot = spot_of("^▸flood .*▐slow[^░▒▓]*([░▒▓])");
    for (; !screen_has("Not held: about [0-9.k]+ spans"); spot.column++) {
        cr_assert(spot.column < LARGE.columns - 1, "%s", screen_text());
        mouse(BUTTON_LEFT, spot);
        WAIT_UNTIL(spot_of("▼").column == spot.column);
    }
    after("+ + + + + + + + + + + + + + + + + + + +", "^▸flood +╱{170}");
    pane_quit();
}

/* Later instances of its tier, which push a span out. */
#define FLOOD "100000* begin_ex d request 1 0, end_ex d 1 1000000"

Test(timeline, s_opens_the_kept_instance_when_its_span_is_gone)
{
    script_start("clock 1 1000000 0; begin_ex d request 1 0; end_ex d 1 1500000;" FLOOD);
    pane_start(SMALL, "itt-top --no-stacks -d 1h");
    after("s", "^ Waterfall › request.* 1.50s, 1.5 times the usual");
    pane_quit();
}

Test(timeline, s_says_when_the_slowest_is_neither_held_nor_kept)
{
    /* The collector keeps the slowest of the row, and those are not in this group. */
    script_start("clock 1 1000000 0; 9* begin_ex d request 1 0, end_ex d 1 3000000;"
                 "begin_ex d request 1 0; note d kind rare; end_ex d 1 1500000;" FLOOD ";"
                 "begin_ex d request 1 0; note d kind rare; end_ex d 1 1000000");
    pane_start(SMALL, "itt-top --no-stacks -d 1h --by kind");
    after("/ r a r e Enter s",
          "The slowest, of 1.50s, is no longer held. s again shows one of 1.00s");
    expect("^> .─ rare ");
    after("s", "^─ request ─.*\n.*lasted 1.00s");
    pane_quit();
}

Test(timeline, s_on_a_hang_shows_its_start_and_not_the_future)
{
    script_start("name main; begin d hang; sleep 700");
    pane_start(SMALL, "itt-top --no-stacks -d 1h");
    after("s", "^▸main +▐hang +▶");
    cr_assert_str_eq(expect("began -(" DURATION ") on main"),
                     expect("still open after (" DURATION ")"));
    pane_quit();
}
