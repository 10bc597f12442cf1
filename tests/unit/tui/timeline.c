/* The Timeline screen: its first scale, zooming, panning and searching. */
#include "unit/tui/display.h"

DISPLAY_SUITE(tui_timeline);

static void show_after_exit(struct size size, struct update *update)
{
    update->snapshot.state = PROCESS_TERMINATED;
    show(size, update);
}

/* Three steps on thread "main", of which the second is slow and has a child. */
static void look_at_steps(struct size size)
{
    const struct path *const step = path_named(NULL, "step");
    struct update *const update = update_at(1, 425);
    add_thread(update, 1, "main");
    add_thread(update, 2, "other");
    add_ended(update, 2, path_named(NULL, "meanwhile"), 11, 402);
    add_ended(update, 1, step, 1, 10);
    add_ended(update, 1, path_named(step, "child"), 12, 400);
    add_ended(update, 1, step, 12, 401)->metadata = METADATA({"shape", "3x224x224", false});
    add_ended(update, 1, step, 414, 10);
    show_after_exit(size, update);
}

TEST_AT_BOTH_SIZES(tui_timeline, s_goes_to_the_slowest_instance)
{
    look_at_steps(size);
    after("/ s t e p Enter s", "^▸main .*▐step {20}.*\n .*▐child");
    expect("^ other .*▐meanwhile");
    expect("^─ step ─.*\n began -" DURATION " on main, lasted ([4-9]..ms|[0-9.]+s), slower than");
    expect("shape.*3x224x224");
    after("Down", "^─ child ─ step");
    after("Down", "^▸other");
    after("Enter", "all threads › other");
    expect_no("▐step");
    after("Escape", "▐step");
    after("Escape", "^>▾ step");
}

TEST_AT_BOTH_SIZES(tui_timeline, n_goes_from_span_to_span)
{
    look_at_steps(size);
    after("5 / c h i l Enter", "^─ child ─");
    after("/ Enter Up", "3x224x224");
    press("n");
    expect_no("3x224x224");
    expect("^─ step ─.*\n began");
    after("n", "No such span");
    after("N", "3x224x224");
}

TEST_AT_BOTH_SIZES(tui_timeline, zooms_from_nanoseconds_to_minutes)
{
    look_at_steps(size);
    after("/ s t e p Enter s", "3x224x224");
    after("+ + + + + + + + + + + + + + + + + + + + + + + +", "^ 10ns/cell");
    expect("^▸main +step *$");
    after("- - - - - -", "^ 1.00µs/cell.*▏-[246]0.0µs");
    after("- - - - - - - - -", "^ 1.00ms/cell");
    expect("3x224x224");
    after("- - - - - - - - - - - - - - - - - -", "^ 50.0s/cell.*▏-[0-9.]+m ");
    expect("^▸main +[░▒▓]");
    after("*", "ms/cell.* end");
    expect("▐child");
}

TEST_AT_BOTH_SIZES(tui_timeline, pans_and_returns_to_now)
{
    struct update *const update = update_at(1, 650);
    add_thread(update, 1, "main");
    add_ended(update, 1, path_named(NULL, "early"), 1, 300);
    add_open(update, 1, path_named(NULL, "late"), 301);
    show(size, update);
    after("5 + + + + +", "^ 500µs/cell.* now");
    expect("^▸main +late *▶");
    const char *const edge = after("<", "held at ([0-9:.]+)");
    expect("SpaceResume");
    after("Home", "^▸main +▐?early");
    expect_no("%s", edge);
    const char *const start = expect("held at ([0-9:.]+)");
    press(">");
    expect_no("%s", start);
    after("<", "%s", start);
    after("End", "^▸main +late *▶");

    const int column = spot_of("^▸main +late *(▶)").column;
    press("Left h Left Right");
    assert_is(spot_of("▼").column, column - 2);
    for (int i = 0; i < 30; i++) {
        after("Left", "held at [0-9]{2}:[0-9]{2}:[0-9]{2}[.][0-9]{3} ");
        assert_is(spot_of("▼").column, column - 3 - i);
    }
    after("Space", "/cell.* now");
}

TEST_AT_BOTH_SIZES(tui_timeline, scrolls_through_many_lanes)
{
    struct update *const update = update_at(1, 1000);
    for (uint32_t i = 1; i <= 70; i++) {
        add_thread(update, i, text("lane%u", i));
        add_open(update, i, path_named(NULL, "work"), i);
    }
    show(size, update);
    after("5", "^▸lane1 .*\n lane2 ");
    expect("▼ *\n─ work");
    after("PageDown PageDown PageDown PageDown PageDown PageDown", "^▸lane70 .*▶ *\n─ work");
    expect("now *\n.*▲");
    expect_no("lane1 ");
    after("k Up", "^▸lane68 ");
    after("PageUp PageUp PageUp PageUp PageUp PageUp j", "^▸lane2 ");
}

Test(tui_timeline, the_first_zoom_does_not_fall_between_bursts)
{
    struct update *const update = update_at(1, 340);
    add_thread(update, 1, "main");
    for (int ms = 50; ms <= 300; ms += 50) {
        /* Each lasts a microsecond. */
        add_ended(update, 1, path_named(NULL, "a"), ms, 0)->end_ns += 1000;
    }
    show(SMALL, update);
    after("5", "^▸main .*[░▒▓]");
}

Test(tui_timeline, opens_on_a_scale_that_fits_the_tasks_of_a_long_run)
{
    const struct path *const loop = path_named(NULL, "main");
    struct update *const update = update_at(1, 1302);
    add_thread(update, 1, "main");
    for (int ms = 701; ms < 1301; ms++)
        add_ended(update, 1, path_named(loop, "step"), ms, 1);
    add_ended(update, 1, loop, 1, 1300);
    show_after_exit(LARGE, update);
    after("5", "▐step.*▐step");
}

Test(tui_timeline, opens_on_that_scale_while_one_of_the_tasks_is_open)
{
    struct update *const update = update_at(1, 2001);
    add_thread(update, 1, "main");
    for (int ms = 0; ms < 2000; ms += 10)
        add_ended(update, 1, path_named(NULL, "step"), ms, 10);
    add_open(update, 1, path_named(NULL, "step"), 2000);
    show_after_exit(LARGE, update);
    after("5", "▐step.*▐step");
}

Test(tui_timeline, opens_on_the_last_tasks_of_an_idle_process)
{
    struct update *const update = update_at(1, 2250);
    add_thread(update, 1, "main");
    for (int ms = 0; ms < 600; ms += 200)
        add_ended(update, 1, path_named(NULL, "step"), ms, 200);
    show(SMALL, update);
    after("5", "^▸main .*▐s");
}

Test(tui_timeline, why_on_a_lock_wait_outside_any_task_stays_on_the_timeline)
{
    struct update *const update = update_at(1, 400);
    add_thread(update, 1, "main");
    add_ended(update, 1, path_named(NULL, "step"), 0, 1);
    add_ended(update, 1, path_of(NULL, KIND_LOCK_WAIT, "mutex", "queue"), 1, 399);
    show(SMALL, update);
    after("5 * Left", "queue");
    after("y", "^▸main ");
}

Test(tui_timeline, opens_wide_enough_to_show_a_pool_at_work)
{
    struct update *const update = update_at(1, 602);
    add_thread(update, 1, "main");
    for (uint32_t thread = 2; thread <= 11; thread++)
        add_thread(update, thread, "pool");
    for (uint32_t turn = 0; turn < 40; turn++)
        add_ended(update, 2 + turn % 10, path_named(NULL, "job"), 1 + 15 * (int64_t)turn, 5);
    add_ended(update, 1, path_of(NULL, KIND_OVERLAPPED, "d", "session"), 0, 601);
    const struct span job = update->spans.items[0];
    vec_push(&update->slow,
             (struct slow_instance){1, job.path, catalog_name(&session.catalog, "pool", SIZE_MAX),
                                    job.origin, job.begin_ns, .end_ns = job.end_ns});
    show_after_exit(SMALL, update);
    after("5", "(^.pool [0-9]+ +[^ \n].*\n(.*\n)*){7}");
    expect("/cell.*\n.overlapped .*session");
    after("1 S", "THREAD.*\n.*█.* pool [0-9]+");
}
