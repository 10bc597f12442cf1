/* Timed samples come back from a recording: whole, after a seek, under a cap, and when saved. */
#include "store/read/player.h"
#include "store/write/excerpt.h"
#include "unit/store/recordings.h"

MODEL_SUITE(recorded_samples);

enum { SLOW_SECOND = 20 };
#define SLOW_BEGIN_NS (SLOW_SECOND * SECOND - SECOND / 10)
#define SLOW_END_NS (SLOW_SECOND * SECOND + SECOND / 10)

/* Each second has 100 samples. One slow instance lies across a moment. */
static void write_run(int64_t seconds, int64_t cap_bytes)
{
    const struct path *const task = path_named(NULL, "request");
    struct path_key key = function_named(task, "odd")->key;
    key.name = catalog_name(&session.catalog, "even", SIZE_MAX);
    const struct path *const even =
        catalog_set_source(&session.catalog, catalog_path(&session.catalog, &key), "/src/a.c");
    struct recorder *const recorder = start_file("r.db");
    if (cap_bytes)
        recorder_set_cap(recorder, cap_bytes);
    for (int64_t second = 1; second <= seconds; second++) {
        struct update *const update = new_update(1, second, 1);
        for (int i = 0; i < 100; i += 10)
            add_timed_samples(update, i % 20 ? function_named(task, "odd") : even,
                              i % 20 ? SAMPLE_BLOCKED : SAMPLE_RUNNING,
                              (second - 1) * SECOND + i * SAMPLE_PERIOD, 10);
        if (second == SLOW_SECOND + 1)
            vec_push(&update->slow, (struct slow_instance){1, task, "main", 1, SLOW_BEGIN_NS,
                                                           .end_ns = SLOW_END_NS});
        record(recorder, update);
    }
    finish_file(recorder, "r.db");
}

static uint64_t count_held(int64_t begin_ns, int64_t end_ns)
{
    const stack_samples found =
        sample_store_find(&session.processes.items[0]->samples, 1, begin_ns, end_ns, 0);
    uint64_t count = 0;
    VEC_EACH (sample, &found)
        count += sample_clip(*sample, begin_ns, end_ns).count;
    return count;
}

Test(recorded_samples, all_come_back_and_are_saved_again)
{
    write_run(30, 0);
    load_file("r.db");
    assert_is(count_held(0, TIME_MAX), 3000);
    cr_assert_null(excerpt_write(&window, &(struct scope){0}, NULL, "saved.db"));
    const char *const sql =
        "SELECT until_ns + offset_ns, thread, name, source, stack_sample.state, period_ns, count"
        " FROM stack_sample JOIN sample ON sample.id = sample JOIN facet ON facet.id = stack"
        " ORDER BY 1";
    cr_assert_str_eq(sql_rows("saved.db", sql), sql_rows("r.db", sql));
    cr_assert_str_eq(sql_rows("saved.db", text("%s LIMIT 2", sql)),
                     "0|1|even|/src/a.c|running|10000000|10\n"
                     "100000000|1|odd||blocked|10000000|10");
}

Test(recorded_samples, a_seek_brings_those_of_earlier_slow_instances)
{
    write_run(60, 0);
    struct player player;
    const struct sink sink = session_sink(&session);
    player_open(&player, &session.catalog, (char *[]){strdupa("r.db")}, 1);
    recording_rewind(player.recordings.items, 50 * SECOND, 0);
    player_step(&player, &sink);
    cr_assert_null(player.error);
    player_close(&player);
    assert_is(count_held(SLOW_BEGIN_NS, SLOW_END_NS), 20);
    assert_is(count_held(30 * SECOND, 40 * SECOND), 0);
}

Test(recorded_samples, a_cap_spares_the_newest_and_those_of_slow_instances)
{
    write_run(600, RECORDER_MIN_BYTES);
    load_file("r.db");
    assert_is(sql_number("r.db", "SELECT sum(count) FROM facet_change"), 60000);
    assert_is(count_held(SLOW_BEGIN_NS, SLOW_END_NS), 20);
    assert_is(count_held(100 * SECOND, 110 * SECOND), 0);
    assert_is(count_held(599 * SECOND, TIME_MAX), 100);
}

Test(recorded_samples, those_of_stacks_that_never_repeat_leave_a_capped_file_its_history)
{
    struct recorder *const recorder = start_file("r.db");
    recorder_set_cap(recorder, RECORDER_MIN_BYTES);
    for (int second = 1; second <= 50; second++) {
        struct update *const update = new_update(1, second, 1);
        for (int i = 0; i < 10; i++) {
            const struct path *stack = path_named(NULL, "request");
            for (int depth = 0; depth < 20; depth++)
                stack = function_named(stack, text("function_%d_%d_%d", second, i, depth));
            add_timed_samples(update, stack, SAMPLE_RUNNING,
                              (second - 1) * SECOND + SAMPLE_PERIOD * 10 * i, 10);
        }
        record(recorder, update);
    }
    finish_file(recorder, "r.db");
    assert_between(sql_number("r.db", "SELECT count(*) FROM moment"), 20, 50);
}
