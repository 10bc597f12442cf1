/* The keys that move about, search and sort. Those of time and the timeline have their own files.
 */
#include "screen/scene.h"

SUITE(keys);

TEST_AT_BOTH_SIZES(keys, move_through_a_long_list)
{
    scene_look_at_many(size);
    const int page = spot_of("^─ task120").line - spot_of("^>").line - 1;
    after("Down", "^> +task119 ");
    after("j", "^> +task118 ");
    after("Up", "^> +task119 ");
    after("k k", "^> +task120 ");
    after("PageDown PageDown", "^> +task%d ", 120 - 2 * page);
    expect_no("task120");
    after("PageUp", "^> +task%d ", 120 - page);
    after("End", "task1 .*\n> +\\(outside any task");
    after("Home", "^> +task120 ");
    after("G j k", "^> +task1 .*\n(.*\n)?─ task1 ");
    after("g", "^> +task120 ");
    pane_quit();
}

TEST_AT_BOTH_SIZES(keys, go_from_screen_to_screen)
{
    static const char *const signs[] = {"^>▾ serve", "CURRENT TASK", "^ DOMAIN ",
                                        "Callers",   "/cell",        "full width",
                                        "AGE▼",      "COUNTER▲",     "Enter ?Evidence"};
    scene_look(size);
    for (size_t i = 1; i <= COUNT_OF(signs); i++)
        after("Tab", "%s", signs[i % COUNT_OF(signs)]);
    after("BTab BTab", "COUNTER▲");
    after("0", "PID▲.*\n> +all ");
    after("H", "CURRENT TASK");
    after("H", "^>▾ serve");
    after("D", "^ DOMAIN ");
    after("D", "^>▾ serve");
    after("F5", "Callers");
    after("t", "^>▾ serve");
    after("9 Down", "^> ├─ query");
    press("F10");
    assert_is(pane_finish(), 0);
}

TEST_AT_BOTH_SIZES(keys, search)
{
    scene_look(size);
    after("n", "Nothing to search for");
    after("- / Y", "^> ├─ query");
    expect("Search: +Y");
    after("F3", "^> └─ reply");
    after("Enter n", "^> ├─ query");
    after("N", "^> └─ reply");
    after("F3 f x BSpace l Enter", "^> +flush");
    after("/ z z Enter", "No match for \"zz\"");
    after("2 / b e t Enter", "^>[0-9]+ +beta");
    after("/ q", "Search: +q");
    after("Escape", "F1Help");
    pane_quit();
}

Test(keys, a_search_finds_the_nearest_match_of_all_that_was_typed)
{
    script_start("begin d a; begin d lock; end d; end d; begin d b; begin d lock; end d; end d");
    pane_start(SMALL, "itt-top --no-stacks -d 1h --sort name");
    after("/ b", "^─ b ─");
    after("BSpace l Enter", "^─ lock ─ a ");
    pane_quit();
}

TEST_AT_BOTH_SIZES(keys, filter)
{
    scene_look(size);
    after("\\ r e p", "serve .*\n +└─ reply .*\n *\n");
    after("Enter 4", "filter: rep.*\n.*\n.*\n>reply .*\n *\n");
    after("Escape", "flush");
    expect_no("filter:");
    after("2 F4 b e t Enter", "CURRENT TASK.*\n>[0-9]+ +beta.*\n *\n");
    after("F4 C-u", "alpha");
    press("Enter");
    pane_quit();
}

TEST_AT_BOTH_SIZES(keys, redraw)
{
    scene_look(size);
    expect("F10Quit");
    run_ok("printf '\\0337\\033[2;30Hscribble\\0338' > %s", pane_variable("pane_tty"));
    expect("scribble");
    press("C-l");
    expect_no("scribble");
    expect("^>▾ serve");
    pane_quit();
}

Test(keys, search_and_filter_ignore_case_beyond_ascii)
{
    script_start("name Ωmega; begin d first; end d; begin d Übersicht; end d; @1 begin d z");
    pane_start(SMALL, "itt-top --no-stacks -d 1h --sort name");
    type("/übers\r");
    expect("^> +Übersicht");
    type("4/ÜBERS\r");
    expect("^>Übersicht");
    type("5/übers\r");
    expect("^─ Übersicht ─");
    type("1\\übers\r");
    expect("TASK▲.*\n> +Übersicht .*\n *\n");
    type("2\\ωM\r");
    expect("THREAD.*\n>.*Ωmega.*\n *\n");
    pane_quit();
}
