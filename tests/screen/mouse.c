#include "screen/scene.h"

SUITE(mouse);

TEST_AT_BOTH_SIZES(mouse, selects_sorts_and_scrolls)
{
    scene_look_at_many(size);
    click("task115");
    expect("^> +task115 ");
    mouse(WHEEL_DOWN, spot_of("task115"));
    expect("^> +task112 ");
    for (int i = 0; i < 14; i++)
        mouse(WHEEL_DOWN, (struct spot){6, 6});
    expect("^> +task70 ");
    expect_no("task120");
    mouse(WHEEL_UP, (struct spot){6, 6});
    expect("^> +task73 ");

    click("MEAN");
    expect("MEAN▼");
    click("MEAN");
    expect("MEAN▲");
    expect("task72 .*\n> +task73 ");
    pane_quit();
}

TEST_AT_BOTH_SIZES(mouse, works_tabs_rows_crumbs_and_the_key_bar)
{
    scene_look(size);
    click("2 ?Threads");
    click("[0-9] +(beta)");
    expect("^>[0-9]+ +beta");
    click("[0-9] +(beta)");
    expect("all threads › beta");
    click("all threads");
    expect("^>[0-9]+ +beta");

    click("Freeze");
    expect("FROZEN");
    click("Resume");
    expect_no("FROZEN");
    /* In 80 columns, the key bar has no room for it. */
    if (size.columns == LARGE.columns)
        click("F6(Sort)");
    else
        press("F6");
    click("│ (THREAD) ");
    expect("THREAD▲");
    click("Help");
    expect("─ Help ─");
    mouse(BUTTON_LEFT, (struct spot){0, 0});
    expect_no("─ Help ─");
    click("Quit");
    assert_is(pane_finish(), 0);
}

TEST_AT_BOTH_SIZES(mouse, points_at_spans_and_flames)
{
    scene_look(size);
    after("5 *", "▐upload");
    click("▐(upload)");
    expect("^─ upload ─ .*\n began .* on beta");
    click("▐(query)");
    expect("^─ query ─ serve");

    click("6 ?Flame");
    expect("^─ serve ─");
    click("▐(query)");
    expect("^─ query ─");
    click("▐(query)");
    expect("Esc zooms out.*\n ▐query");
    pane_quit();
}

Test(mouse, speaks_the_protocol_of_xterm_too)
{
    scene_start();
    pane_start(SMALL, "env TERM=xterm-256color itt-top --no-stacks -d 1h");
    click("reply");
    expect("^─ reply ─");
    mouse(WHEEL_UP, (struct spot){6, 6});
    expect("^─ serve ─");
    pane_quit();
}

Test(mouse, a_message_hides_the_buttons_beneath_it)
{
    scene_look(SMALL);
    const struct spot quit = spot_of("Quit");
    after("n", "Nothing to search for");
    mouse(BUTTON_LEFT, quit);
    expect("F10Quit");
    after("Down", "^> ├─ query");
    pane_quit();
}

Test(mouse, can_be_left_to_the_terminal)
{
    scene_start();
    pane_start(SMALL, "itt-top --no-stacks -d 1h --no-mouse");
    expect("F10Quit");
    cr_assert_str_eq(pane_variable("mouse_any_flag"), "0");
    pane_quit();
}
