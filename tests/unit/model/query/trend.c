#include "model/query/trend.h"
#include "unit/model/fixture.h"

MODEL_SUITE(trend);

Test(trend, each_interval_has_its_own_share_and_p99)
{
    const struct path *const ending = path_named(NULL, "ending");
    const struct path *const open = path_named(NULL, "open");
    for (int64_t second = 1; second <= 3; second++) {
        struct update *const update = new_update(1, second, 1);
        add_instances(update, ending, 2, (uint64_t)second * SECOND / 16);
        vec_push(&update->snapshot.open,
                 (struct open_task){open, 1, (uint64_t)(second * SECOND), 1, .thread = 1});
        apply_and_look(update);
    }
    const struct table *const table = table_of(NULL, (struct table_options){0});
    double *const shares = trend_of_rows(&window, &(struct scope){0}, table, 3, false);
    double *const p99s = trend_of_rows(&window, &(struct scope){0}, table, 3, true);
    keep_until_teardown(shares, free);
    keep_until_teardown(p99s, free);

    /* The first moment ends no interval of known length. */
    cr_assert_arr_eq(shares, ((double[]){-1, 1, 1, -1, 0.25, 0.375}), 6 * sizeof *shares);
    assert_is(p99s[2], 0);
    assert_is(p99s[4], 2 * SECOND / 16);
    assert_is(p99s[5], 3 * SECOND / 16);
}
