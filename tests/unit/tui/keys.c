/* The keys that fold, search, filter and sort, and the dialogs. */
#include "unit/tui/display.h"

DISPLAY_SUITE(tui_keys);

TEST_AT_BOTH_SIZES(tui_keys, fold_and_unfold)
{
    static const char *const pairs[][2] = {
        {"Left", "Right"}, {"h", "l"}, {"-", "+"}, {"Enter", "="}, {"*", "*"}};
    show(size, server_update());
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        after(pairs[i][0], "^>▸ serve.*\n +flush");
        after(pairs[i][1], "^>▾ serve.*\n +├─ query");
    }
    after("Down", "^> ├─ query");
    after("Left", "^>▾ serve");
    after("-", "^>▸ serve");
    after(".", "^> ├─ query");
}

TEST_AT_BOTH_SIZES(tui_keys, sort)
{
    show(size, many_tasks_update());
    after("I", "TOTAL%%▲.*\n> +task1 .*\n +task2 ");
    after("<", "TASK▲");
    after("I", "TASK▼");
    after(">", "TOTAL%%▼.*\n> +task120 ");
    after("F6", "Sort by");
    after("Escape", "^> +task120 ");
    expect_no("Sort by");

    /* Each column shows once it is sorted by, however narrow the terminal. */
    static const char *const titles[] = {"SELF%", "TOTAL", "SELF", "COUNT", "CALLS/s",
                                         "MEAN",  "MIN",   "P50",  "P90",   "P99",
                                         "P99.9", "MAX",   "OPEN"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        after("F6 Down Enter", " %s▼", titles[i]);
    after("F6 M I", "MEAN▲.*\n> +task1 .* 1.00ms");
    after("5 F6", "no columns to sort by");
}

TEST_AT_BOTH_SIZES(tui_keys, help_lists_keys_and_columns)
{
    show(size, server_update());
    after("?", "Questions.*\n.* F +What is wrong.*\n.* y +Why is it slow.*\n.* b +Which.*\n.* S "
               "+What.*\n.* L +Which lock");
    expect("Up Down k j +Move");
    after(size.lines < LARGE.lines ? "PageDown PageDown" : "PageDown", "F10 q +Quit");
    after("End", "Still open");
    after("Up Up Up", "TREND +Total in each");
    press("q");
    expect_no("─ Help ─");
    after("2 F1 End", "CURRENT TASK +Its innermost");
    press("Escape");
    expect_no("─ Help ─");
    after("!", "No warnings");
    after("Enter e", "─ Export ─");
    press("Escape");
    expect_no("─ Export ─");
}

Test(tui_keys, the_selection_stays_between_tree_and_flat)
{
    show(SMALL, server_update());
    after("/ r e p l Enter t", "^>reply ");
    after("/ f l u Enter t", "^> +flush ");
    after("* t / q u e Enter t", "^> ├─ query");
}

TEST_AT_BOTH_SIZES(tui_keys, resize_the_detail_pane)
{
    show(size, server_update());
    const int usual = spot_of("^─ serve").line;
    press("d");
    cr_assert(spot_of("^─ serve").line < usual);
    press("d");
    expect_no("^─ serve");
    press("d");
    assert_is(spot_of("^─ serve").line, usual);
}

Test(tui_keys, f2_shows_and_hides_columns)
{
    show(SMALL, server_update());
    expect("^ TASK .* COUNT ");
    expect_no("^ TASK .* P99.9 ");
    after("F2", "\\[x\\] COUNT");
    click("\\[x\\] COUNT");
    expect("\\[ \\] COUNT");
    after("Down Down Down Down Down Down Down Space", "\\[x\\] P99.9");
    after("Escape", "^ TASK .* P99.9 ");
    expect_no("COUNT");
    cr_assert(settings_of_screen(&display_settings, "Tree")->columns_changed);
    after("4", "^ TASK .* COUNT ");
    after("1 F2 End Enter F2", "^ TASK .* COUNT ");
    expect_no("P99.9");
    after("5 F2", "no columns to choose from");
}

Test(tui_keys, a_saved_order_by_an_unknown_column_gives_the_usual_one)
{
    *settings_of_screen(&display_settings, "Tree") =
        (struct screen_settings){xstrcopy("LATER"), .inverted = true};
    show(SMALL, server_update());
    expect("TOTAL%%▼");
}
