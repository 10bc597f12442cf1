/* How screens use their room: which columns show, and the timeline beneath the tree. */
#include "unit/tui/display.h"

DISPLAY_SUITE(tui_layout);

Test(tui_layout, a_long_tree_keeps_its_lines)
{
    show(LARGE, many_tasks_update());
    expect("task90 ");
    expect_no("TIMELINE");
}

Test(tui_layout, the_timeline_beneath_the_tree_follows_the_selection)
{
    struct update *const update = update_at(1, 1000);
    for (uint32_t i = 1; i <= 40; i++) {
        add_thread(update, i, text("lane%u", i));
        add_open(update, i, path_named(NULL, i < 40 ? "usual" : "special"), i);
    }
    show(LARGE, update);
    expect("^ lane1 .*▶");
    expect_no("^ lane40 ");
    after("Down", "^ lane40 .*▶");
    after("Up", "^ lane1 .*▶");
}

Test(tui_layout, the_trend_can_show_p99)
{
    /* Many quick ones have the larger total, and then one slow one has the larger p99. */
    static const uint64_t counts[12] = {1, [4] = 50, [8] = 1}, ms[12] = {1, [4] = 10, [8] = 60};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct update *const update = update_at(1, 1000 * (int64_t)(i + 1));
        add_thread(update, 1, "main");
        if (counts[i])
            add_instances(update, path_named(NULL, "job"), counts[i], ms[i] * NS_PER_MS);
        apply(update);
    }
    display_open(LARGE);
    expect("TREND");
    after("Space", "FROZEN");
    expect("^> +job .* [▁▂▃▄▅▆]*[▄▅▆][▁▂▃▄▅▆]* +[▁▂] +d *$");
    after("p", "P99 TREND");
    expect("^> +job .* [▁▂]+ +▆ +d *$");
}

Test(tui_layout, max_comes_before_the_trend)
{
    for (int64_t ms = 1000; ms <= 2000; ms += 1000) {
        struct update *const update = update_at(1, ms);
        add_thread(update, 1, "main");
        add_ended(update, 1, path_named(NULL, "a_name_that_is_rather_long_too"), ms - 20, 10);
        add_open(update, 1, path_named(NULL, "other"), ms - 5);
        apply(update);
    }
    display_open(SMALL);
    expect("last ");
    for (int width = 70; width <= 130; width += 3) {
        display_resize((struct size){width, 24});
        expect("^ itt-top.{%d}s *$", width - 10);
        const char *const titles = expect("^ TASK .*$");
        cr_assert(!strstr(titles, "TREND") || strstr(titles, "MAX"), "%s", titles);
    }
    expect("MAX .*TREND");
}

Test(tui_layout, overlapped_rows_have_bars)
{
    struct update *const update = update_at(1, 300);
    add_thread(update, 1, "main");
    for (int i = 0; i < 4; i++)
        add_open(update, 1, path_of(NULL, KIND_OVERLAPPED, "d", i < 3 ? "many" : "one"), 1);
    show(LARGE, update);
    expect("many \\(overlapped\\) +[0-9.]+x +█{9}");
    expect("one \\(overlapped\\) +[0-9.]+x +█{1,4}[^█]");
}

Test(tui_layout, tree_and_flame_show_the_time_outside_any_task)
{
    struct update *const update = update_at(1, 321);
    add_thread(update, 1, "main");
    add_ended(update, 1, path_named(NULL, "work"), 0, 20);
    add_ended(update, 1, path_named(NULL, "work"), 320, 1);
    show(SMALL, update);
    expect("work .*\n +\\(outside any task\\) +[5-9][0-9]\\.[0-9] ");
    cr_assert(seconds_in(after("Down", "Threads spent (" DURATION ") in no task")) >= 0.29);
    after("6", "▐work(.*\n)+ +\\(outside any task\\)");
}

TEST_AT_BOTH_SIZES(tui_layout, long_values_show_how_they_differ)
{
#define COMMON "cpu,convolution,jit:avx2,forward_training,src_f32::blocked:aBcd8b,direct,"
    const struct path *const conv = path_named(NULL, "conv");
    struct update *const update = update_at(1, 200);
    add_thread(update, 1, "main");
    add_ended(update, 1, conv, 0, 100);
    add_ended(update, 1, conv, 100, 1);
    add_instances(update, path_of(conv, KIND_GROUP, "shape", COMMON "kh7"), 1, 100 * NS_PER_MS);
    add_instances(update, path_of(conv, KIND_GROUP, "shape", COMMON "kh3"), 1, NS_PER_MS);
    show(size, update);
    after("b", "├─ kh7 .*\n +└─ kh3 ");
    after("Down", "^─ conv by shape .*\n " COMMON "kh7");
}

Test(tui_layout, a_long_tree_scrolls_to_keep_overlapped_tasks_in_view)
{
    struct update *const update = many_tasks_update();
    add_open(update, 1, path_of(NULL, KIND_OVERLAPPED, "net", "upload"), 22);
    show(SMALL, update);
    expect("task111 .*\n ▼ 112 more *\n TIMELINE(.*\n)+ overlapped .*upload");
    after("End", "outside any task.*\n *\n TIMELINE");
}
