/* The strip of findings above the tree, and the screen that lists them all. */
#include "unit/model/findings/scene.h"
#include "unit/tui/display.h"

TestSuite(tui_findings, .init = scene_setup, .fini = display_teardown, .timeout = 240);

#define LONG_NAME "find_matches_in_the_sliding_window_of_the_dictionary"

static int64_t second;

/* A second in which each of two tasks has a hot function for so many milliseconds. */
static void run_second(uint64_t compress_ms, uint64_t encode_ms)
{
    on_thread("main");
    if (compress_ms)
        ran("compress", "main;find_matches@compress.c:13", compress_ms);
    on_thread("encoder");
    if (encode_ms)
        ran("encode", "main;transform@encode.c:7", encode_ms);
    scene_moment(++second);
}

static void look_after(int seconds, uint64_t compress_ms, uint64_t encode_ms)
{
    while (seconds-- > 0) {
        run_second(compress_ms, encode_ms);
        display_refresh();
    }
}

TEST_AT_BOTH_SIZES(tui_findings, they_take_no_room_until_there_are_some)
{
    measured("tick", 10, SCENE_RUNNING, 1);
    run_second(0, 0);
    display_open(size);
    assert_is(spot_of("^ TASK").line, 3);
    after("F", "No cause of slowness stands out");
    press("Escape");
    look_after(2, 900, 0);
    expect("^ ▸ compress runs 100%% of its time in find_matches, most at compress.c:13 .*\n TASK");
    click("compress runs");
    expect("^ Why › compress.*\n.*\n compress runs 100%% of its time in find_matches");
    after("Escape F", "^>▸ compress runs .*\n +[A-Z](.*\n)+ +hot_code, 1.80s at stake");
    after("Enter", "^ Why › compress(.*\n)+.*find_matches");
    after("Escape Escape", "^ TASK");
}

Test(tui_findings, they_change_places_only_for_a_clear_difference)
{
    run_second(900, 0);
    run_second(900, 0);
    display_open(SMALL);
    look_after(6, 800, 900);
    expect("▸ compress runs.*\n ▸ encode runs");
    look_after(6, 500, 900);
    expect("▸ encode runs.*\n ▸ compress runs");
}

Test(tui_findings, one_that_has_passed_stays_for_a_moment_and_says_so)
{
    display_settings.window = WINDOW_SECOND;
    run_second(900, 900);
    display_open(LARGE);
    look_after(1, 900, 900);
    look_after(2, 900, 0);
    expect("▸ encode runs .* passed $");
    after("F", "hot_code, no longer found");
    look_after(1, 900, 0);
    expect_no("encode runs");
    after("w", "encode runs");
}

Test(tui_findings, one_that_blames_another_function_takes_the_place_of_its_older_self)
{
    display_settings.window = WINDOW_SECOND;
    run_second(900, 0);
    display_open(SMALL);
    look_after(1, 900, 0);
    on_thread("main");
    ran("compress", "main;checksum", 900);
    look_after(1, 0, 0);
    expect("Findings *\n ▸ compress runs .* checksum.*\n TASK");
}

Test(tui_findings, a_long_one_is_wrapped_and_the_rest_are_counted)
{
    for (unsigned i = 0; i < 9; i++) {
        on_thread(text("thread-%c", 'a' + i));
        ran(text("task%u", i), text("main;" LONG_NAME "%u@window.c:%u", i, i + 1), 990 - 10 * i);
    }
    scene_moment(1);
    display_open(SMALL);
    expect("^ ▸ task0 runs 100%% of its time in *\n +" LONG_NAME "0, most at window.c:1 *\n");
    expect("window.c:3 *\n +F: 6 more \n TASK");
    after("F", " 1 to [2-4] of 9 $");
    after("End", "^>▸ task8 runs(.*\n)+.* to 9 of 9 $");
    click("task7 runs");
    expect("^>▸ task7 runs");
    click("task7 runs");
    expect("^ Why › task7");
    for (int width = 1; width < 40; width += 3) {
        display_resize((struct size){width, width});
        press("1 F");
    }
}

Test(tui_findings, the_header_and_processes_have_the_cpu_and_the_resident_memory)
{
    for (uint64_t i = 1; i <= 7; i++) {
        struct snapshot *const snapshot = &scene_update()->snapshot;
        snapshot->knows_cpu = true;
        snapshot->cpu_ns = i * 1600 * NS_PER_MS;
        snapshot->rss_bytes = 1200000000;
        run_second(10, 0);
    }
    display_open(LARGE);
    expect("^ itt-top .* CPU 160%%  RSS 1.20 GB");
    display_resize(SMALL);
    expect("^ itt-top .* CPU 160%%  RSS 1.20 GB");
    display_resize(LARGE);
    after("0", " RSS .*\n(.*\n)*.*shop .* 1.20 GB");
}

Test(tui_findings, a_very_long_name_of_a_task_is_shortened)
{
    for (int i = 0; i < 2; i++) {
        ran("void cv::resize(cv::InputArray, cv::OutputArray, cv::Size, double, double, int)",
            "main;scale_rows", 900);
        scene_moment(++second);
    }
    display_open(SMALL);
    expect("^ ▸ .*resize.* runs 100%% of its time in scale_rows *\n TASK");
}
