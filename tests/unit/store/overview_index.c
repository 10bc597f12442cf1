/* The overview of a recording. */
#include "store/read/player.h"
#include "unit/store/recordings.h"

MODEL_SUITE(overview_index);

Test(overview_index, the_overview_has_all_of_a_task_that_is_seldom_among_the_busiest)
{
    struct recorder *const recorder = start_file("r.db");
    for (int64_t second = 1; second <= 11; second++) {
        struct update *const update = new_update(1, second, 1);
        for (int i = 0; i < 20; i++)
            add_instances(update, path_named(NULL, text("%d", i)), 1, 1000);
        add_instances(update, path_named(NULL, "lookup"), 1, second == 5 ? SECOND : 10);
        record(recorder, update);
    }
    finish_file(recorder, "r.db");
    cr_assert_str_eq(
        sql_rows(
            "r.db",
            "SELECT sum(count) FROM latency JOIN path ON path.id = path WHERE name = 'lookup'"),
        "11");
}

Test(overview_index, format_1_has_an_overview)
{
    char *const file = strdupa(text("%s/tests/fixtures/v1-processes.db", getenv("SOURCE")));
    struct player player;
    player_open(&player, &session.catalog, &file, 1);
    cr_assert_null(player_read_latency(&player));
    cr_assert(player.overview.series.count > 0);
    const struct latency_series *const series = player.overview.series.items;
    cr_assert_str_eq(
        text("%lu", (unsigned long)series->whole.count),
        sql_rows(file, text("SELECT sum(count) FROM change JOIN path ON path.id = path "
                            "JOIN sample ON sample.id = sample "
                            "WHERE moment > 1 AND name = '%s'",
                            series->path->key.name)));
    player_close(&player);
}
