/* Colours, character sets, and names that are hard to draw. */
#include <stdlib.h>

#include "screen/scene.h"

SUITE(looks);

#define ANY_COLOR "\\x1b\\[([0-9]+;)*[34][0-8][;m]"

static bool styles_match(const char *pattern)
{
    return run("tmux -S tmux.socket capture-pane -p -e | grep -P '%s'", pattern).status == 0;
}

static void look_with(const char *variables, const char *options)
{
    pane_start(SMALL, "env %s itt-top --no-stacks -d 1h %s", variables, options);
    expect("F10Quit");
}

Test(looks, colours_follow_the_terminal_and_the_user)
{
    static const char *const colorless[][2] = {
        {"NO_COLOR=1", ""}, {"", "--color never"}, {"TERM=vt100", ""}};
    scene_start();

    look_with("NO_COLOR=1", "--color always");
    cr_assert(styles_match("38;5;"));
    pane_quit();

    look_with("TERM=screen", "");
    cr_assert(styles_match("\\[46m.*serve"));
    cr_assert_not(styles_match("[34]8;5;"));
    pane_quit();

    for (size_t i = 0; i < COUNT_OF(colorless); i++) {
        look_with(colorless[i][0], colorless[i][1]);
        cr_assert_not(styles_match(ANY_COLOR), "colours in:\n%s", screen_styled());
        cr_assert(styles_match("[\\[;]7m.*serve"), "no selection in:\n%s", screen_styled());
        pane_quit();
    }
}

/* The colour of the text where the name first appears. */
static long color_of(const char *name)
{
    const char *const styled = screen_styled(), *const end = strstr(styled, name);
    long color = -1;
    cr_assert(end, "no %s in:\n%s", name, styled);
    for (const char *at = styled; (at = strstr(at, "38;5;")) && at < end; at++)
        color = strtol(at + strlen("38;5;"), NULL, 10);
    return color;
}

Test(looks, each_name_has_its_own_colour_on_every_screen)
{
    long colors[10];
    script_start("clock 1 1000 0; begin_ex d first 1 0; end_ex d 1 99;"
                 "10* begin_ex d task#. 1 0, end_ex d 1 #");
    look_with("", "");
    for (size_t i = 0; i < COUNT_OF(colors); i++) {
        colors[i] = color_of(text("task%zu.", i + 1));
        for (size_t other = 0; other < i; other++)
            cr_assert(colors[i] != colors[other]);
    }
    after("4 I", "Callers");
    expect("task9.*\n.*task10");
    assert_is(color_of("task7."), colors[6]);
    pane_quit();
}

Test(looks, a_name_has_one_colour_in_every_run)
{
    struct target *const target = script_start("begin d a; end d; begin d pear; end d");
    look_with("", "--sort name");
    const long before = color_of("pear");
    pane_quit();
    script_do(target, "5* begin d b#, end d");
    look_with("", "--sort name");
    assert_is(color_of("pear"), before);
    pane_quit();
}

/* Relative luminance, as WCAG defines it, of a colour in the cube of a 256-colour terminal. */
static double luminance(long color)
{
    static const double levels[] = {0, 0.1144, 0.2423, 0.4287, 0.6795, 1};
    cr_assert(color >= 16 && color < 232, "%ld is not in the cube", color);
    color -= 16;
    return 0.2126 * levels[color / 36] + 0.7152 * levels[color / 6 % 6] +
           0.0722 * levels[color % 6];
}

Test(looks, every_name_is_legible_on_white_and_on_black)
{
    struct target *const target = script_start("begin d a; end d");
    /* Names that differ in one character go through the whole palette. */
    for (int last = 'A'; last < 'A' + 29; last++)
        script_do(target, "begin d name%%%02x; end d", last);
    pane_start((struct size){80, 50}, "itt-top --no-stacks -d 1h --sort name");
    expect("F10Quit");
    for (int last = 'A'; last < 'A' + 29; last++) {
        const double light = luminance(color_of(text("name%c", last))) + 0.05;
        cr_assert(1.05 / light >= 3 && light / 0.05 >= 3, "name%c has luminance %g", last, light);
    }
    pane_quit();
}

Test(looks, a_selected_bar_is_not_in_the_colour_of_text)
{
    scene_look(SMALL);
    cr_assert(color_of("█") != color_of("serve"));
    pane_quit();
}

Test(looks, ascii_in_the_c_locale_and_on_request)
{
    static const char *const signs[] = {"`- reply", "serve > query", "^ DOMAIN",      "Callers",
                                        "/cell",    "\\[serve",      "serve > query", "HISTORY"};
    scene_start();
    for (int round = 0; round < 2; round++) {
        look_with(round ? "" : "LC_ALL=C", round ? "--ascii" : "");
        for (size_t i = 0; i <= COUNT_OF(signs); i++) {
            if (i < COUNT_OF(signs))
                after(text("%zu", i + 1), "%s", signs[i]);
            else
                after("? End", "\\+- Help -");
            const char *const screen = screen_text();
            for (const char *at = screen; *at; at++)
                cr_assert((unsigned char)*at < 0x80, "not ASCII:\n%s", screen);
            cr_assert(i == COUNT_OF(signs) || !strchr(screen, '?'), "%s", screen);
        }
        press("q");
        pane_quit();
    }
}

static const char awkward_names[] =
    "clock 1 1000 0;"
    "begin_ex d 日本語 1 0; end_ex d 1 11; begin_ex d e%cc%81te%cc%81 1 0; end_ex d 1 12;"
    "begin_ex d bad%ff 1 0; end_ex d 1 13; begin_ex d %cc%81alone 1 0; end_ex d 1 14;"
    "begin_ex d 長い長い長い長い長い長い長い長い長い長い長い長い長い長い名前 1 0; end_ex d 1 15;"
    "begin_ex d plain 1 0; end_ex d 1 16";

static void expect_aligned(void)
{
    const int column = spot_of("plain.* (16.0ms)").column;
    for (int ms = 11; ms < 16; ms++)
        assert_is(spot_of(text("^.* (%d.0ms)", ms)).column, column);
}

TEST_AT_BOTH_SIZES(looks, columns_stay_aligned_whatever_the_names)
{
    script_start(awkward_names);
    pane_start(size, "itt-top --no-stacks -d 1h");
    after("d d", "日本語");
    expect_no("^─");
    expect("e\u0301te\u0301");
    expect("bad\\\\xff");
    expect("長い.*名前");
    expect_aligned();
    pane_quit();

    /* The pane is still hidden, by the saved settings. */
    pane_start(size, "env LC_ALL=C itt-top --no-stacks -d 1h");
    expect("  \\?{6} ");
    expect_no("^-");
    expect_aligned();
    pane_quit();
}

Test(looks, control_characters_never_reach_the_terminal)
{
    static const char *const stops[][2] = {{"1", "task"},      {"2", "thread"},
                                           {"3", "domain"},    {"4", "task"},
                                           {"5 *", "thread"},  {"6", "task"},
                                           {"7", "thread"},    {"8", "counter"},
                                           {"9", "said"},      {"1 / t a s k Enter s", "note"},
                                           {"0 End", "label"}, {"!", "task"}};
#define NASTY "%1b]2%3bowned%07%c2%9b%e2%80%ae%0d%0a"
    FILE *const commands = fopen("commands", "we");
    cr_assert(commands);
    fputs("name thread" NASTY "; inc domain" NASTY " counter" NASTY "; say said%1b]2%3bowned%07;"
          "begin domain" NASTY " task" NASTY "; note domain" NASTY " note" NASTY " text;"
          "sleep 100; end other; begin d other; hang",
          commands);
    fclose(commands);

    pane_start(LARGE,
               "env ITT_TOP_LABEL=$'label\\e]2;owned\\a' itt-top --no-stacks -d 100ms -- script "
               "\"$(cat commands)\"");
    tmux("pipe-pane 'cat > %s/raw'", getenv("TMPDIR"));
    expect("1 warning");
    after("w w", "whole life");
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        after(stops[i][0], "%s\\\\x", stops[i][1]);
    press("q q s");
    pane_finish();
    WAIT_UNTIL(run("grep -a 'output is in' raw").status == 0);
    assert_is(run("LC_ALL=C grep -aP '\\x1b\\]2|\\x07|\\xc2\\x9b|\\xe2\\x80\\xae' raw").status, 1);
}

Test(looks, long_names_lose_what_says_least)
{
    script_start("begin d tbb::detail::d1::start_for<tbb::detail::d1::range<int>,app::Body>"
                 "::execute(tbb::detail::d1::execution_data&); end d;"
                 "frame solve_all$omp$parallel:4@/src/solver.c:120:135;"
                 "frame_end solve_all$omp$parallel:4@/src/solver.c:120:135");
    pane_start(SMALL, "itt-top --no-stacks -d 1h");
    expect(" …start_for<…>::execute\\(…\\) ");
    expect("solve_all \\(parallel:4\\) solver.c:120");
    pane_resize((struct size){120, 24});
    expect(" …start_for<range<int>,Body>::execute\\(…\\) ");
    expect("solve_all \\(omp parallel.*\\) solver.c:120 \\(frame\\)");
    pane_quit();
}

Test(looks, namesakes_show_their_domains_even_in_80_columns)
{
    script_start("begin create matmul; end create; begin execute matmul; end execute");
    pane_start(SMALL, "itt-top --no-stacks -d 1h");
    expect("matmul .* create");
    expect("matmul .* execute");
    pane_quit();
}
