/* A recording that is saved from the viewer holds what was on screen. */
#include "store/write/excerpt.h"

#include "support/outputs.h"
#include "unit/model/fixture.h"

MODEL_SUITE(excerpt);

static json_t *saved(const struct scope *scope)
{
    run_ok("rm -f r.db");
    char *const problem = excerpt_write(&window, scope, NULL, "r.db");
    cr_assert(problem == NULL, "%s", problem);
    return report("r.db");
}

static void add_span(struct update *update, uint32_t thread, const struct path *path)
{
    const int64_t end_ns = update->snapshot.until_ns - 1;
    vec_push(&update->batches,
             (struct span_batch){thread, .first_span = update->spans.count, .span_count = 1});
    vec_push(&update->spans, (struct span){path, end_ns - 10, end_ns, .origin = thread});
}

/* Two processes of two threads each serve a request every second, for ten seconds. */
static void serve(void)
{
    enum { PATHS = 4 };
    const struct path *const request = path_of(NULL, KIND_TASK, "http", "request");
    const struct path *const lookup = path_of(request, KIND_TASK, "db", "lookup");
    const struct path *const paths[PATHS] = {request, lookup,
                                             path_of(lookup, KIND_TASK, "disk", "read"),
                                             path_of(NULL, KIND_TASK, "disk", "flush")};
    const struct sink sink = session_sink(&session);
    for (int64_t second = 1; second <= 10; second++) {
        for (uint64_t process = 1; process <= 2; process++) {
            struct update *const update = new_update(process, second, 1);
            vec_push(&update->snapshot.threads, (struct thread_state){2, 2, .name = "second"});
            for (size_t i = 0; i < 2 * (size_t)PATHS; i++) {
                const uint32_t thread = 1 + (uint32_t)(i / PATHS);
                const size_t which = i % PATHS;
                add_instances(update, paths[which], 1, 800 >> which)->thread = thread;
                add_span(update, thread, paths[which]);
            }
            sink.update(sink.context, update);
        }
        sink.moment(sink.context, second * SECOND);
    }
    window_move(&window, WHOLE_LIFE, 10 * SECOND);
}

Test(excerpt, is_narrowed_to_a_process_and_a_thread)
{
    serve();
    assert_is(count_of(saved(&(struct scope){0}), "request"), 40);
    assert_is(count_of(only_process(saved(&(struct scope){.process = 2})), "request"), 20);

    json_t *const process = only_process(saved(&(struct scope){2, true, .thread = 2}));
    assert_is(length(process, "threads"), 1);
    assert_is(count_of(thread_named(process, "second"), "request/lookup"), 10);
    cr_assert_str_eq(query("r.db", "SELECT count(*) FROM timeline"), "40");
}

Test(excerpt, leaves_out_filtered_tasks_and_keeps_self_times_true)
{
    serve();
    const char *glob = "look*";
    const struct filter filter = {.tasks = {&glob, 1, 1}};
    const struct scope scopes[] = {{.domain = catalog_name(&session.catalog, "db", SIZE_MAX)},
                                   {.text = "LOOKUP"},
                                   {.filter = &filter}};
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        json_t *const file = saved(&scopes[i]);
        assert_is(number(row(file, "request"), "self_ns"), 40 * 400);
        assert_is(number(row(file, "request/lookup"), "self_ns"), 40 * 200);
        cr_assert_str_eq(query("r.db", "SELECT name FROM path"), "request\nlookup\n" EXCERPT_REST);
    }
}

Test(excerpt, of_an_old_period_has_its_spans_and_counts_the_earlier_as_missing)
{
    serve();
    window_move(&window, 3 * SECOND, 5 * SECOND);
    assert_is(count_of(saved(&(struct scope){0}), "request"), 8);
    cr_assert_str_eq(query("r.db", "SELECT count(*), min(begin_ns), max(begin_ns) FROM timeline"),
                     "32|3999999989|4999999989");
    cr_assert_str_eq(query("r.db", "SELECT spans FROM missing"), "48");
}

Test(excerpt, counts_a_gap_that_outlasts_its_period)
{
    for (int64_t second = 1; second <= 4; second++) {
        struct update *const update = new_update(1, second, 1);
        if (second == 4)
            vec_push(&update->batches, (struct span_batch){1, .lost = {SECOND, 4 * SECOND, 9}});
        apply(update);
    }
    window_move(&window, SECOND, 3 * SECOND);
    saved(&(struct scope){0});
    cr_assert_str_eq(query("r.db", "SELECT spans FROM missing"), "9");
}

Test(excerpt, keeps_slow_instances_from_before_its_period)
{
    for (int64_t second = 1; second <= 4; second++) {
        struct update *const update = new_update(1, second, 1);
        vec_push(&update->slow, (struct slow_instance){(uint64_t)second, path_named(NULL, "a"),
                                                       "main", 1, .end_ns = second * SECOND});
        apply(update);
    }
    window_move(&window, 2 * SECOND, 3 * SECOND);
    saved(&(struct scope){0});
    cr_assert_str_eq(query("r.db", "SELECT sample, instance FROM slow"), "1|1\n2|2\n3|3");
}

Test(excerpt, keeps_the_problems_that_were_shown)
{
    serve();
    problems_set(&session.problems, &(struct problem){PROBLEM_NOT_FOLLOWED, 3, (char[]){"why"}});
    assert_is(warning_count(saved(&(struct scope){0}), "not_followed"), 3);
}

Test(excerpt, of_all_history_keeps_the_counts_of_early_windows)
{
    for (int64_t second = 1; second <= 1000; second++) {
        struct update *const update = new_update((uint64_t)second, second, 1);
        update->snapshot.state = PROCESS_EXITED;
        add_instances(update, path_named(NULL, "a"), 2, 1000);
        add_span(update, 1, path_named(NULL, "a"));
        apply_and_look(update);
    }
    cr_assert(session.processes.count < 500, "no process has been folded");

    assert_is(count_of(saved(&(struct scope){0}), "a"), 2000);
    assert_is(count_of(report("--skip 10s --duration 20s r.db"), "a"), 40);
    cr_assert_str_eq(query("r.db", "SELECT spans + (SELECT count(*) FROM span) FROM missing"),
                     "1000");
}

Test(excerpt, has_the_triggers_of_its_period)
{
    char words[] = "stuck";
    trigger_list triggers = {0};
    for (int64_t second = 1; second <= 9; second++) {
        apply_and_look(new_update(1, second, 1));
        vec_push(&triggers,
                 (struct trigger){second * SECOND - 1, second * SECOND - 1, 1, words, 1, words, 0,
                                  words, .finding = words, .finding_code = words});
    }
    window_move(&window, 3 * SECOND, 5 * SECOND);
    cr_assert_null(excerpt_write(&window, &(struct scope){0}, &triggers, "r.db"));
    vec_free(&triggers);
    assert_is(length(report("r.db"), "triggers"), 2);
    run_ok("itt-top record -o copy.db r.db");
    cr_assert_str_eq(query("copy.db", "SELECT time_ns FROM trigger"), "3999999999\n4999999999");
}
