/* Escape sequences that the terminal's description does not have. */
#include "screen/scene.h"

SUITE(sequences);

static void look_as(const char *term)
{
    /* For the Linux console, curses would load libgpm, which leaks. */
    pane_start(SMALL, "env NCURSES_GPM_TERMS=none TERM=%s itt-top --no-stacks -d 1h", term);
    expect("task120");
}

Test(sequences, those_of_other_terminals_work_whatever_term_says)
{
    static const char *const terms[] = {"xterm-256color", "screen", "linux", "vt220"};
    static const char *const ends[][2] = {
        {"[4~", "[1~"}, {"OF", "OH"}, {"[F", "[H"}, {"[8~", "[7~"}};
    static const char *const helps[] = {"[11~", "[[A", "OP"};
    script_start("clock 1 1000 0; 120* begin_ex d task# 1 0, end_ex d 1 #");
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        look_as(terms[i]);
        for (size_t j = 0; j < COUNT_OF(ends); j++) {
            type(text("\033%s", ends[j][0]));
            expect("task1 (.*\n)+─ \\(outside any task");
            type(text("\033%s", ends[j][1]));
            expect("^─ task120 ─");
        }
        type("\033[B\033OB\033[A");
        expect("^─ task119 ─");
        for (size_t j = 0; j < COUNT_OF(helps); j++) {
            type(text("\033%s", helps[j]));
            expect("─ Help ─");
            press("q");
            expect_no("─ Help ─");
        }
        type("\033[21~");
        assert_is(pane_finish(), 0);
    }
}

Test(sequences, an_unknown_one_is_swallowed_whole)
{
    static const char *const unknown[] = {"[99;4~",
                                          "[?62;4c",
                                          "[27;5;113~",
                                          "[[B",
                                          "O5q",
                                          "[7$",
                                          "[200~",
                                          "[I",
                                          "q",
                                          "]11;rgb:2828/2c2c/3434\a",
                                          "P>|XTerm(379)\033\\"};
    const char *typed = "";
    scene_look(SMALL);
    press("/");
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        type(text("\033%sx", unknown[i]));
        typed = text("%sx", typed);
        expect("Search: +%s *$", typed);
    }
    press("Enter");
    pane_quit();
}

Test(sequences, a_key_close_behind_esc_is_not_lost)
{
    scene_look(SMALL);
    after("2 Enter 3 Enter", "all threads › alpha › net");
    type("\033\033");
    expect("^ all threads *$");
    after("1 /", "Search:");
    type("\033\033OB");
    expect("^> ├─ query");
    expect_no("Search:");
    pane_quit();
}
