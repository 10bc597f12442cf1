/* The viewer keeps the user's choices in a file. */
#include "screen/pane.h"

SUITE(settings);

#define SETTINGS "config/itt-top/settings.json"
#define VIEWER "itt-top -d 100ms"

/* `content` is a format of printf(1). */
static void start_with_file(const char *content, const char *options)
{
    run_ok("mkdir -p config/itt-top && printf '%s' > " SETTINGS, content);
    pane_start(LARGE, VIEWER " %s", options);
}

static const char *saved(void)
{
    return run_ok("tr -d ' \\n' < " SETTINGS);
}

Test(settings, choices_come_back_and_options_are_not_saved)
{
    script_start("begin d work; end d");
    pane_start(LARGE, VIEWER " --sort p99");
    expect("P99▼");
    pane_quit();
    run_ok("test ! -e config");

    pane_start(LARGE, VIEWER);
    after("w w d d", "whole life");
    after("I F2 Down Down Space Escape", "TOTAL%%▲");
    expect_no("SELF%%");
    pane_quit();
    const char *const chosen = saved();
    assert_has(chosen, "\"version\":1");

    pane_start(LARGE, VIEWER);
    expect("whole life(.*\n)+.*TOTAL%%▲");
    expect_no("SELF%%|^─ work");
    pane_quit();
    pane_start(LARGE, VIEWER " --sort p99");
    expect("P99▼");
    pane_quit();
    cr_assert_str_eq(saved(), chosen);
}

Test(settings, idle_marks_are_kept_for_their_program)
{
    script_start("begin d work; end d");
    start_with_file("{\"programs\": {\"other\": {\"idle\": {\"work\": true}}}}", "");
    expect("^>  work +[0-9]");
    after("i", "^>  work \\(idle\\)");
    pane_quit();
    assert_has(saved(),
               "\"other\":{\"idle\":{\"work\":true}},\"script\":{\"idle\":{\"work\":true}}");

    pane_start(LARGE, VIEWER);
    expect("^>  work \\(idle\\)");
    after("i", "^>  work +[0-9]");
    pane_quit();
    assert_has(saved(), "\"script\":{\"idle\":{}}");
}

Test(settings, saving_keeps_a_link_unknown_keys_and_what_another_viewer_wrote)
{
    script_start("begin d work; end d");
    run_ok("mkdir -p config/itt-top && ln -s ../../real.json " SETTINGS);
    start_with_file("\\357\\273\\277{\\r\\n\"window\": \"life\"\\r\\n}\\r\\n", "");
    expect("whole life(.*\n)+─ work");
    run_ok("echo '{\"window\": \"1m\", \"theme\": [7]}' > real.json");
    press("d");
    pane_quit();
    run_ok("test -L " SETTINGS);
    cr_assert_str_eq(saved(), "{\"window\":\"1m\",\"theme\":[7],\"version\":1,\"pane\":\"large\"}");
}

Test(settings, a_bad_file_is_named_with_its_line_and_kept)
{
    static const char *const cases[][2] = {
        {"{\\n\"window\": \"1s\",\\n}", "line 3: string or '\\}' expected"},
        {"{\\n\"window\": \"2s\"}", "line 2: \"window\" must be one of \"1s\", \"5s\""},
        {"{\"screens\": {\"Hot\": {\"sort\": \"P99\"},\\n\"Tree\": {\\n\"sort\": 5}}}",
         "line 3: \"sort\" must be a string"},
        {"{\"version\": 2}", "line 1: \"version\" is that of a later release"},
        {"\\377\\376{\\000}\\000", "line 1: .* in UTF-8"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start_with_file(cases[i][0], "");
        expect("settings.json: %s", cases[i][1]);
        press("w");
        pane_quit();
        run_ok("printf '%s' | cmp - " SETTINGS, cases[i][0]);
    }
    cr_assert_str_empty(run("itt-top report --duration 10ms 2>&1 | grep settings").out);
}

Test(settings, a_home_that_is_missing_or_read_only_is_no_error)
{
    run_ok("mkdir -m 555 home");
    static const char *const homes[] = {"HOME=$PWD/home", "HOME=$PWD/absent", "-u HOME"};
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        pane_start(SMALL, "%senv -u XDG_CONFIG_HOME %s " VIEWER " 2> errors", as_plain_user(),
                   homes[i]);
        press("w");
        pane_quit();
        run_ok("test ! -s errors && test ! -e absent && test ! -e home/.config");
    }
}
