/* Starting anywhere in a recording: --at, checkpoints, and the overview. */
#include "recording/programs.h"
#include "store/read/player.h"
#include "unit/model/fixture.h"

MODEL_SUITE(seek);

#define START (INT64_C(1800000000) * SECOND)

Test(seek, at_takes_a_local_time_of_day_or_iso_8601)
{
    static const char *const times[] = {"10:00:49",
                                        "10:00:49.500",
                                        "2027-01-15T08:00:49Z",
                                        "2027-01-15T10:00:49",
                                        "2027-01-15T03:00:49.9-05:00",
                                        "10:00 --skip 49s"};
    run_ok(LONG_RUN "r.db 100 1 0 0");
    setenv("TZ", "UTC-2", 1);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        assert_is(count_of(report("--at %s --duration 100ms r.db", times[i]), "request"), 501);
    assert_is(count_of(report("--at 10:00:50 --duration 5s r.db"), "request"), 2500);
    assert_is(count_of(report("--at 10:01:39 r.db"), "request"), 500);

    assert_fails(run("itt-top report --at 08:00:49 r.db"), 1,
                 "2027-01-15 10:00:00 to 2027-01-15 10:01:39");
    assert_fails(run("itt-top report --at 2027-01-16T08:00:49Z r.db"), 1, "outside the recording");
    assert_fails(run("itt-top report --at 25:00 r.db"), 2, "07:28:10");
    assert_fails(run("itt-top report --at noon r.db"), 2, "07:28:10");
    assert_fails(run("itt-top report --at 10:00"), 2, "goes with a recording");
}

Test(seek, a_time_of_day_may_be_before_midnight)
{
    run_ok(LONG_RUN "r.db 100 1 0 0");
    setenv("TZ", "UTC+8:01", 1);
    assert_is(count_of(report("--at 23:59:49 --duration 1s r.db"), "request"), 501);
    assert_is(count_of(report("--at 00:00:30 r.db"), "request"), 4500);
}

/* Plays up to a time, with all before `seek_ns` as one moment. Returns the player's problem. */
static const char *play(const char *file, int64_t seek_ns, int64_t until_ns)
{
    struct player player;
    session_clear(&session);
    const struct sink sink = session_sink(&session);
    player_open(&player, &session.catalog, (char *[]){strdupa(file)}, 1);
    if (!player.error) {
        free(player_read_latency(&player));
        recording_rewind(player.recordings.items, seek_ns, seek_ns + 3 * SECOND);
    }
    while (player_next_ns(&player) && player_next_ns(&player) <= until_ns)
        player_step(&player, &sink);
    const char *const problem = player.error ? text("%s", player.error) : NULL;
    player_close(&player);
    window_move(&window, WHOLE_LIFE, session_newest(&session));
    return problem;
}

static const char *whole_life(void)
{
    const char *all = "";
    const struct table *const table = table_of(NULL, (struct table_options){.shape = SHAPE_TREE});
    VEC_EACH (row, &table->rows) {
        const struct stats *const stats = &(*row)->ended;
        all = text("%s%s %lu %lu %lu %lu\n", all, (*row)->path->key.name,
                   (unsigned long)stats->totals.count, (unsigned long)stats->totals.sum_ns,
                   (unsigned long)stats->max_ns,
                   (unsigned long)(stats->totals.count ? stats_percentile_ns(stats, 0.9) : 0));
    }
    return all;
}

static void assert_seek_equals_playing(const char *file, int64_t seek_ns, int64_t until_ns)
{
    cr_assert_null(play(file, 0, until_ns));
    const char *const played = whole_life();
    const size_t moments = session.moments.count;
    cr_assert_null(play(file, seek_ns, until_ns));
    cr_assert_str_eq(whole_life(), played);
    assert_between(session.moments.count, 1, moments - 1);
}

Test(seek, gives_the_same_totals_as_playing)
{
    run_ok(LONG_RUN "r.db 700 40 3 1");
    assert_between(strtol(query("r.db", "SELECT count(DISTINCT moment) FROM checkpoint"), NULL, 10),
                   2, 3);
    const int64_t checkpoint_ns = strtoll(
        query("r.db", "SELECT time_ns FROM moment WHERE id = (SELECT min(moment) FROM checkpoint)"),
        NULL, 10);
    assert_seek_equals_playing("r.db", checkpoint_ns, checkpoint_ns);
    assert_seek_equals_playing("r.db", START + 690 * SECOND, START + 695 * SECOND);

    uint64_t slowest_ns = 0;
    MAP_EACH (const struct slow_instance, slow, &session_process(&session, 1)->slow.by_id)
        slowest_ns = MAX(slowest_ns, slow_duration_ns(slow));
    assert_is(slowest_ns, 3 * SECOND / 2);

    /* What lies before the checkpoint is not even read. */
    query("r.db", "UPDATE stored_change SET histogram = 'x' WHERE sample < 99");
    assert_is(count_of(report("--skip 690s --duration 5s r.db"), "request"), 5 * 40 * 500);
}

Test(seek, works_in_format_1)
{
    const char *const file = text("%s/tests/fixtures/v1-live.db", getenv("SOURCE"));
    assert_seek_equals_playing(
        file, strtoll(query(file, "SELECT max(time_ns) FROM moment"), NULL, 10), TIME_MAX);
}

Test(seek, the_overview_finds_the_spike_without_reading_spans)
{
    run_ok(LONG_RUN "r.db 400 1 5 0");
    query("r.db", "DELETE FROM span");
    struct player player;
    player_open(&player, &session.catalog, (char *[]){strdupa("r.db")}, 1);
    cr_assert_null(player_read_latency(&player));
    const struct latency_series *const series = player.overview.series.items;
    cr_assert_str_eq(series->path->key.name, "request");
    assert_is(series->whole.till_ns, START + 200 * SECOND);

    uint64_t count = 0;
    for (int cell = 0; cell < 7; cell++) {
        const struct latency latency = overview_cell(series, cell, 7);
        assert_is(latency.max_ns == 3 * SECOND / 2, cell == 3);
        count += latency.count;
    }
    assert_is(count, 399 * 500 + 1);
    player_close(&player);
}

/* Reports of small files never seek, so damage.c does not cover this code. */
Test(seek, no_value_crashes_a_seek_or_the_overview)
{
    static const char *const nonsense[] = {
        "NULL",      "-1",   "0", "3", "9223372036854775807", "-9223372036854775808",
        "x'ff000a'", "1e308"};
    static const enum recording_table tables[] = {TABLE_CHECKPOINT, TABLE_LATENCY, TABLE_TRIGGER,
                                                  TABLE_SAMPLE,     TABLE_MOMENT,  TABLE_SLOW,
                                                  TABLE_SLOW_SPAN,  TABLE_PROCESS};
    run_ok(LONG_RUN "long.db 30 2 3 1; itt-top record --when 'request>1s' -o good.db long.db 2>&1");
    query("good.db",
          "INSERT INTO checkpoint SELECT 5, row_number() OVER (), process, sample, 0, "
          "thread, path, count, sum_ns, min_ns, "
          "max_ns, histogram, warnings, metadata, metadata_ns, 0, 0, 0, 0, 0, metadata_pairs FROM "
          "change JOIN sample ON sample.id = sample WHERE moment = 5");
    uint64_t seed = 1;
    int refused = 0, rounds = 0;
    for (; rounds < 300; rounds++) {
        const struct table_schema *const table =
            &schema_tables[tables[random_below(&seed, COUNT_OF(tables))]];
        const uint64_t place = random_below(&seed, (uint64_t)table->column_count + 1);
        const char *const key = table->owner ? "seq" : "id";
        sqlite3 *db;
        run_ok("cp good.db bad.db");
        cr_assert(database_open("bad.db", &db) == SQLITE_OK);
        sqlite3_exec(
            db,
            text("PRAGMA synchronous = OFF; UPDATE OR REPLACE %s SET %s = %s WHERE %s %% %d = 0",
                 table->name, place ? table->columns[place - 1].name : key,
                 nonsense[random_below(&seed, COUNT_OF(nonsense))], key,
                 1 + (int)random_below(&seed, 3)),
            NULL, NULL, NULL);
        sqlite3_close(db);
        refused += play("bad.db", START + 20 * SECOND, TIME_MAX) != NULL;
        if (session.moments.count)
            whole_life();
    }
    assert_between(refused, 10, rounds - 10);
}
