#include <math.h>

#include "unit/model/findings/scene.h"

SCENE_SUITE(memory);

static void has_megabytes(int second, double anonymous, double in_files)
{
    struct snapshot *const snapshot = &scene_update()->snapshot;
    snapshot->anonymous_bytes = (uint64_t)(1e6 * anonymous);
    snapshot->rss_bytes = (uint64_t)(1e6 * (anonymous + in_files));
    scene_moment(second);
}

Test(memory, steady_growth_is_found_within_ten_seconds_and_blames_no_task)
{
    for (int second = 1; second <= 7; second++) {
        has_megabytes(second, second > 1 ? 1000 + 30 * second : 1, 0);
        if (second < 5)
            cr_assert_str_empty(verdict());
    }
    cr_assert_str_eq(verdict(), "memory: memory grows by 30.0 MB a second, and is now 1.21 GB\n");
    cr_assert_null(scene_findings()->items[0].path);
}

Test(memory, the_workers_of_one_program_give_one_finding)
{
    for (int second = 1; second <= 8; second++) {
        in_process(2);
        scene_update()->snapshot.anonymous_bytes = (uint64_t)second * 30000000;
        scene_update()->snapshot.rss_bytes = scene_update()->snapshot.anonymous_bytes;
        in_process(1);
        has_megabytes(second, 30 * second, 0);
    }
    cr_assert_str_eq(verdict(), "memory: memory grows by 30.0 MB a second, and is now 240 MB "
                                "(in other processes too)\n");
}

Test(memory, a_slow_leak_is_found_later)
{
    for (int second = 1; second <= 400; second++)
        has_megabytes(second, 100 + 0.05 * second, 0);
    assert_has(verdict(), "memory grows by 3.00 MB a minute");
}

Test(memory, buffers_that_come_and_go_do_not_hide_a_leak)
{
    for (int second = 1; second <= 10; second++)
        has_megabytes(second, 10 * second + (second % 3 == 2 ? 25 : 0), 0);
    assert_has(verdict(), "memory grows by 10.0 MB a second");
}

Test(memory, a_cache_that_has_stopped_growing_gives_none)
{
    for (int second = 1; second <= 60; second++) {
        has_megabytes(second, 20 * MIN(second, 20), 0);
        if (second >= 22)
            cr_assert_str_empty(verdict(), "at %d s", second);
    }
}

Test(memory, warming_up_gives_none_at_any_time)
{
    for (int second = 1; second <= 30; second++) {
        has_megabytes(second, 500 * (1 - exp(-second / 2.0)), 0);
        cr_assert_str_empty(verdict(), "at %d s", second);
    }
}

Test(memory, a_heap_that_is_collected_gives_none_after_its_first_round)
{
    for (int second = 1; second <= 100; second++) {
        has_megabytes(second, 100 + 20 * (second % 15), 0);
        if (second >= 15)
            cr_assert_str_empty(verdict(), "at %d s", second);
    }
}

Test(memory, reading_a_mapped_file_gives_none)
{
    for (int second = 1; second <= 10; second++)
        has_megabytes(second, 10, 100 * second);
    cr_assert_str_empty(verdict());
}

Test(memory, a_process_that_was_killed_is_judged_as_it_last_was)
{
    for (int second = 1; second <= 8; second++)
        has_megabytes(second, 100 * second, 0);
    scene_update()->snapshot.state = PROCESS_TERMINATED;
    has_megabytes(9, 800, 0);
    cr_assert_str_eq(verdict(), "memory: memory grew by 100 MB a second, and ended at 800 MB\n");
}
