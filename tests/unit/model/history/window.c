#include "unit/model/fixture.h"

MODEL_SUITE(window);

static uint64_t count_in(const struct window *some, const struct path *path)
{
    struct table table;
    table_build(&table, some, &(struct scope){0}, &(struct table_options){.keep_inactive = true});
    const struct row *const row = table_find(&table, path);
    const uint64_t count = row->ended.totals.count;
    assert_is(row->total_ns, 1000 * count);
    assert_is(row->total.measures.page_faults, 2 * count);
    table_free(&table);
    return count;
}

/* In second n, n instances end, on a thread that lives for three seconds. */
static void add_second(const struct path *path, int64_t second)
{
    struct update *const update = new_update(1, second, (uint32_t)(second / 3 + 1));
    add_instances(update, path, (uint64_t)second, 1000)->totals.measures.page_faults =
        2 * (uint64_t)second;
    apply(update);
}

Test(window, two_do_not_disturb_each_other_and_both_outlast_downsampling)
{
    const struct path *const path = path_named(NULL, "a");
    struct window held;
    session.history_budget = 10 << 10;
    for (int64_t second = 1; second <= 9; second++)
        add_second(path, second);
    window_open(&held, &session);
    window_move(&held, 4 * SECOND, 7 * SECOND);

    for (int64_t second = 10; second <= 500; second++) {
        add_second(path, second);
        window_move(&window, (second - 1) * SECOND, second * SECOND);
        window_move(&held, 4 * SECOND, 7 * SECOND);
        assert_is(count_in(&window, path), second);
        assert_is(count_in(&held, path), 5 + 6 + 7);
    }
    assert_between(session.moments.count, 16, 100);
    window_close(&held);
    assert_is(session.pinned.count, 1);
}

Test(window, it_starts_afresh_when_its_session_is_cleared)
{
    const struct path *const path = path_named(NULL, "a");
    for (int round = 1; round <= 2; round++) {
        session_clear(&session);
        add_second(path, 1);
        struct update *const update = new_update(1, 2, 1);
        add_instances(update, path, (uint64_t)round, 1000)->totals.measures.page_faults =
            2 * (uint64_t)round;
        apply(update);
        window_move(&window, SECOND, 2 * SECOND);
        assert_is(count_in(&window, path), round);
    }
}
