/* Saving from the viewer with e. */
#include "screen/scene.h"
#include "support/report.h"

SUITE(export);

enum format { RECORDING, TEXT, JSON, CSV, FOLDED, TRACE, PROMETHEUS };

/* The range is "s" for the screen, or "h" for the history. */
static void try_to_save(const char *range, enum format format, const char *name)
{
    after(text("e %s", range), "─ Export as ─");
    for (enum format each = RECORDING; each < format; each++)
        press("Down");
    after("Enter", "Save as: +itt-top-[0-9-]+\\.[a-z]+");
    press("C-u");
    type(text("%s\r", name));
}

static const char *save(const char *range, enum format format, const char *name)
{
    try_to_save(range, format, name);
    expect("Saved %s", name);
    return run_ok("cat %s", name);
}

TEST_AT_BOTH_SIZES(export, each_format_is_saved)
{
    scene_look(size);
    assert_has(save("s", RECORDING, "saved.db"), "SQLite format 3");
    assert_is(count_of(report("saved.db"), "flush"), 7);
    assert_has(save("s", TEXT, "saved.txt"), "flush  [disk]");
    assert_is(count_of(parse(save("s", JSON, "saved.json")), "serve/reply"), 3);
    assert_has(save("s", CSV, "saved.csv"), ",\"flush\",");
    assert_has(save("s", FOLDED, "saved.folded"), "serve;query ");
    cr_assert(length(parse(save("s", TRACE, "saved.trace")), "traceEvents") >= 16);
    assert_has(save("s", PROMETHEUS, "saved.prom"), "# TYPE ");
    pane_quit();
}

Test(export, the_screen_is_narrowed_and_the_history_is_not)
{
    scene_look(SMALL);
    after("2 Enter", "› alpha");
    json_t *const screen = parse(save("s", JSON, "screen.json"));
    assert_is(count_of(screen, "serve"), 3);
    cr_assert_null(find_row(screen, "flush"));
    assert_is(count_of(parse(save("h", JSON, "history.json")), "flush"), 7);
    pane_quit();
}

Test(export, problems_are_shown_and_nothing_is_overwritten)
{
    scene_look(SMALL);
    run_ok("echo precious > taken");
    try_to_save("s", JSON, "taken");
    expect("taken exists");
    cr_assert_str_eq(run_ok("cat taken"), "precious\n");
    try_to_save("s", CSV, "nowhere/file");
    expect("nowhere/file.*No such file");
    try_to_save("s", RECORDING, "nowhere/other");
    expect("cannot write nowhere/other");
    pane_quit();
}

static void expect_report_of_recording_to_match(const char *name)
{
    const char *const live = save("s", JSON, text("%s.json", name));
    save("s", RECORDING, text("%s.db", name));
    const char *const replayed = run_ok("itt-top report -f json %s.db", name);
    cr_assert(sum_of(parse(live), NULL, "count") > 0);
    cr_assert(json_equal(parse(live), parse(replayed)), "%s",
              run("itt-top report -f json %s.db | diff - %s.json", name, name).out);
}

Test(export, a_frozen_screen_and_its_recording_give_the_same_report)
{
    pane_start(SMALL, "itt-top --no-stacks --demo -d 100ms");
    expect("last [1-5]s");
    expect("upload");
    after("w w w Space", "FROZEN");
    expect_report_of_recording_to_match("window");
    after("w w w", "whole life");
    expect_report_of_recording_to_match("life");
    pane_quit();
}

Test(export, a_held_timeline_saves_what_it_shows)
{
    struct target *const target = scene_watch(SMALL);
    script_do(target, "1* begin d stall, sleep 200, end d");
    expect("stall");
    after("w w w / s t a l l Enter s", "^─ stall .*\n.* lasted");

    /* By then the window, of one second, has left the stall behind. */
    script_do(target, "sleep 2500; begin d afterwards; end d");
    after("2 5", "▐stall");
    assert_has(save("s", TRACE, "held.trace"), "\"stall\"");
    json_t *const held = parse(save("s", JSON, "held.json"));
    assert_is(count_of(held, "stall"), 1);
    cr_assert_null(find_row(held, "afterwards"));
    pane_quit();
}
