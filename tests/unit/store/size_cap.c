/* Downsampling, and recorders that have a size cap. */

#include "store/write/cap/downsample.h"
#include "unit/store/recordings.h"

MODEL_SUITE(size_cap);

enum { SECONDS = 100 };

/* A server ends 10 requests in each second, one of them slow. A job begins and ends beside it. */
static void serve(struct sink sink)
{
    const struct path *const request = path_named(NULL, "request");
    for (int64_t second = 1; second <= SECONDS; second++) {
        struct update *update = new_update(1, second, 1);
        add_instances(update, request, 10, 1000);
        add_instances(update, path_named(NULL, text("step %d", (int)second)), 1, (uint64_t)second);
        vec_push(&update->slow,
                 (struct slow_instance){(uint64_t)second, request, "main", 1, .end_ns = second});
        vec_push(&update->batches, (struct span_batch){1, .span_count = 1});
        vec_push(&update->spans, (struct span){request, 1, 2, .origin = 1});
        sink.update(sink.context, update);

        update = new_update((uint64_t)second + 1, second, 1);
        update->snapshot.state = PROCESS_EXITED;
        add_instances(update, path_named(NULL, "job"), 1, 1000);
        sink.update(sink.context, update);
        sink.moment(sink.context, second * SECOND);
    }
}

/* Writes r.db with its baseline at 30 s, and checks that no count is lost. */
static void downsample(size_t moment_count, int64_t category_bytes)
{
    struct survey survey = {0};
    serve(survey_sink(&survey));
    survey_rank_names(&survey);
    struct downsampler downsampler = {{moment_count, category_bytes, false},
                                      &survey,
                                      &(trigger_list){0},
                                      30 * SECOND,
                                      &session.catalog,
                                      .output = appender_create(writer_open("r.db", false))};
    downsampler_open(&downsampler);
    serve(downsampler_sink(&downsampler));
    cr_assert_null(appender_close(downsampler.output));
    downsampler_close(&downsampler);
    survey_free(&survey);

    load_file("r.db");
    assert_is(sql_number("r.db", "SELECT sum(count) FROM task_total"), 12 * SECONDS);
    assert_is(sql_number("r.db", "SELECT sum(value) FROM change, json_each(histogram)"),
              12 * SECONDS);
    assert_is(sql_number("r.db", "SELECT sum(max(folded_count, 1)) FROM process"), 1 + SECONDS);
    assert_is(sql_number("r.db", "SELECT spans FROM missing"), SECONDS);
}

Test(size_cap, the_coarsest_copy_has_the_first_moment_the_baseline_and_the_last)
{
    downsample(0, INT64_MAX);
    cr_assert_str_eq(sql_rows("r.db", "SELECT time_ns / 1000000000, baseline FROM moment"),
                     "1|0\n30|1\n100|0");
    cr_assert_str_eq(sql_rows("r.db", "SELECT duration_ns FROM slow ORDER BY 1"),
                     "1\n28\n29\n30\n98\n99\n100");
    cr_assert_str_eq(sql_rows("r.db", "SELECT folded_count FROM process ORDER BY 1"),
                     "0\n0\n29\n70");
}

Test(size_cap, old_moments_merge_before_recent_ones)
{
    downsample(30, INT64_MAX);
    assert_between(sql_number("r.db", "SELECT count(*) FROM moment"), 25, 30);
    assert_is(sql_number("r.db", "SELECT count(*) FROM moment WHERE time_ns > 92e9"), 8);
    assert_between(sql_number("r.db", "SELECT count(*) FROM moment WHERE time_ns <= 50e9"), 2, 9);
}

Test(size_cap, the_names_that_took_least_time_merge_unless_they_are_still_in_use)
{
    downsample(SECONDS, 300);
    cr_assert_str_eq(sql_rows("r.db", "SELECT name, count FROM task_total ORDER BY 1"),
                     "(other)|97\njob|100\nrequest|1000\nstep 100|1\nstep 98|1\nstep 99|1");
    assert_is(loaded_problem(PROBLEM_NAMES_MERGED)->count, 1);
}

Test(size_cap, stacks_and_values_that_never_repeat_cost_no_lock_or_other_key_its_name)
{
    struct recorder *const recorder = start_file("r.db");
    const struct path *const task = path_named(NULL, "task");
    recorder_set_cap(recorder, RECORDER_MIN_BYTES);
    for (int64_t second = 1; second <= 150; second++) {
        struct update *const update = new_update(1, second, 1);
        for (int i = 0; i < 30; i++)
            add_instances(update,
                          path_of(task, KIND_FUNCTION, "a.c", text("f%ld_%d", (long)second, i)), 1,
                          5);
        for (int i = 0; i < 10; i++)
            add_instances(update,
                          path_of(task, KIND_GROUP, "user", text("%ld_%d", (long)second, i)), 1, 5);
        if (second == 5) {
            add_instances(update, path_of(task, KIND_LOCK_HOLD, "mutex", "table"), 1, 5);
            add_instances(update, path_of(task, KIND_GROUP, "tenant", "acme"), 1, 5);
        }
        record(recorder, update);
    }
    finish_file(recorder, "r.db");
    cr_assert_str_eq(
        sql_rows("r.db",
                 "SELECT DISTINCT kind, domain FROM facet_change JOIN facet ON facet.id = path "
                 "WHERE name = '(other)' ORDER BY 1"),
        "function|(other)\ngroup|user");
}

Test(size_cap, triggers_do_not_pile_up)
{
    enum { TRIGGERS = 900 };
    struct recorder *const recorder = start_file("r.db");
    recorder_set_cap(recorder, RECORDER_MIN_BYTES);
    char words[] = "request took long, on a thread with a name that takes up room in the file too";
    for (int64_t i = 1; i <= TRIGGERS; i++) {
        recorder_put_trigger(recorder, i,
                             &(struct trigger){i * SECOND, i * SECOND, 1, words, 1, words,
                                               i == 7 ? 99 : 1, words, .finding = words,
                                               .finding_code = words});
        recorder_sink(recorder).moment(recorder, i * SECOND);
    }
    assert_between(finish_file(recorder, "r.db"), 1, RECORDER_MIN_BYTES);
    cr_assert_str_eq(sql_rows("r.db", "SELECT sum(count), max(duration_ns) FROM trigger"),
                     "900|99");
}

Test(size_cap, a_moment_that_is_larger_than_the_cap_keeps_its_counts)
{
    struct recorder *const recorder = start_file("r.db");
    const struct path *const task = path_named(NULL, "task");
    recorder_set_cap(recorder, RECORDER_MIN_BYTES);
    recorder_publish(recorder);
    for (int64_t second = 1; second <= 3; second++) {
        struct update *const update = new_update(1, second, 1);
        add_instances(update, task, 8000, 5);
        for (int i = 0; i < 8000; i++)
            add_instances(
                update, path_of(task, KIND_GROUP, "order", text("%ld_%d", (long)second, i)), 1, 5);
        record(recorder, update);
    }
    assert_between(finish_file(recorder, "r.db"), 1, RECORDER_MIN_BYTES);
    cr_assert_str_eq(sql_rows("r.db", "SELECT sum(count) FROM facet_change"), "24000");
    load_file("r.db");
    assert_is(row_of(SHAPE_TREE, task).ended.totals.count, 24000);
    assert_is(loaded_problem(problem_with_code("values_merged"))->count, 1);
}

Test(size_cap, a_compaction_never_replaces_a_file_that_is_not_the_recorders)
{
    struct recorder *const recorder = start_file("r.db");
    recorder_set_cap(recorder, RECORDER_MIN_BYTES);
    recorder_publish(recorder);
    cr_assert(rename("r.db", "moved.db") == 0);
    FILE *file = fopen("r.db", "we");
    fputs("precious", file);
    fclose(file);
    struct update *const update = new_update(1, 1, 1);
    for (int i = 0; i < 2000; i++)
        add_instances(update, path_named(NULL, text("%d", i)), 1, 5);
    record(recorder, update);
    char *const problem = recorder_close(recorder);
    assert_has(problem, "another file has taken its name");
    free(problem);
    char contents[16] = "";
    file = fopen("r.db", "re");
    assert_is(fread(contents, 1, sizeof contents - 1, file), strlen("precious"));
    fclose(file);
    cr_assert_str_eq(contents, "precious");
}
