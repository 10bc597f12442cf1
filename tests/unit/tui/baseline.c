/* B takes a baseline, and the column CHANGE compares with it. */
#include "unit/tui/display.h"

DISPLAY_SUITE(tui_baseline);

static void add_timed(struct update *update, const char *name, uint64_t count, uint64_t ms)
{
    if (count)
        add_instances(update, path_named(NULL, name), count, ms * NS_PER_MS);
}

/* The seconds from `first` to `last`, before or after a deploy. */
static void run_seconds(int64_t first, int64_t last, bool is_after)
{
    for (int64_t second = first; second <= last; second++) {
        struct update *const update = update_at(1, 1000 * second);
        add_thread(update, 1, "main");
        add_timed(update, "slower", 10, is_after ? 15 : 10);
        add_timed(update, "faster", 10, is_after ? 4 : 8);
        add_timed(update, "steady", 10, 30);
        add_timed(update, "rare", 1, is_after ? 9 : 3);
        add_timed(update, is_after ? "added" : "removed", 10, 1);
        add_instances(update, path_of(path_named(NULL, "slower"), KIND_GROUP, "tenant", "acme"), 10,
                      (is_after ? 15 : 10) * NS_PER_MS);
        apply(update);
    }
}

static void deploy(struct size size)
{
    run_seconds(1, 6, false);
    display_open(size);
    expect_no("CHANGE");
    after("B", "baseline 07:00:06(.*\n)+.* steady .* same ");
    run_seconds(7, 12, true);
    display_refresh();
}

TEST_AT_BOTH_SIZES(tui_baseline, changes_are_judged_as_diff_does)
{
    deploy(size);
    expect(" slower .* 15.0ms +\\+50%% ");
    expect(" faster .* 4.00ms +-50%% ");
    expect(" steady .* 30.0ms +same ");
    expect(" rare .* 9.00ms +- ");
    expect(" added .* 1.00ms +new ");
    expect(" removed .* vanished ");
    after("Down b", "acme .* \\+50%% ");
    after("4", "^.slower .* \\+50%% ");
    after("1 B", "baseline is dropped");
    expect_no("CHANGE");
}

Test(tui_baseline, rows_sort_by_their_change)
{
    deploy(LARGE);
    click("CHANGE");
    expect("CHANGE▼.*\n. +slower (.*\n){5} +faster ");
    after("B", "TOTAL%%▼");
}

Test(tui_baseline, it_outlasts_the_history_that_it_was_taken_from)
{
    deploy(SMALL);
    session_clear(&session);
    session.catalog.is_collection_due = true;
    catalog_collect(&session.catalog);
    run_seconds(100, 106, true);
    display_refresh();
    expect(" slower .* \\+50%% ");
}

Test(tui_baseline, one_thread_is_not_compared_with_all)
{
    deploy(SMALL);
    after("2 Enter", "baseline 07:00:06, of other threads");
    expect_no("CHANGE");
    after("Escape 1", "CHANGE");
}
