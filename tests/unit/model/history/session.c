/* Windows, history and the bounds on memory, over made-up updates. */
#include "model/query/breakdown.h"
#include "unit/model/fixture.h"

MODEL_SUITE(session);

Test(session, any_window_is_exact_while_history_is_downsampled_and_threads_come_and_go)
{
    const struct path *const path = path_named(NULL, "a");
    uint64_t seed = 3;

    session.history_budget = 40 << 10;

    for (int64_t second = 1; second <= 3000; second++) {
        struct update *const update = new_update(1, second, (uint32_t)(second / 3 + 1));
        add_instances(update, path, (uint64_t)second, 1000);
        apply(update);

        const size_t last = random_below(&seed, session.moments.count),
                     first = random_below(&seed, last + 1);
        const int64_t to = session.moments.items[last] / SECOND,
                      from = second % 5 ? session.moments.items[first] / SECOND : 0;
        window_move(&window, from ? from * SECOND : WHOLE_LIFE, to * SECOND);
        assert_is(row_of(SHAPE_TREE, path).ended.totals.count,
                  (to * (to + 1) - from * (from + 1)) / 2);
    }
    assert_between(session.moments.count, 16, 120);
    assert_between(map_count(&session.processes.items[0]->threads), 2, 260);

    /* The last five minutes are still there to step through. */
    assert_between(session.moments.count - session_nearest_moment(&session, 2700 * SECOND), 30,
                   120);
}

enum { THREADS = 12, SECONDS = 300, DURATIONS = 3 };
static const uint64_t durations_ns[DURATIONS] = {1000, 50000, 7000000};

/* By second, thread and duration. Thread n has a row for the first 40 n seconds. */
static uint64_t ended[SECONDS + 1][THREADS + 1][DURATIONS];

static void add_random_second(const struct path *path, int64_t second, uint64_t *seed)
{
    struct update *const update = new_update(1, second, 0);
    update->snapshot.threads.count = 0;
    for (uint32_t thread = (uint32_t)(second / 40 + 1); thread <= THREADS; thread++) {
        vec_push(&update->snapshot.threads, (struct thread_state){.id = thread});
        /* Seconds with little work are not worth pooling, so both kinds of interval meet. */
        for (int i = 0; i < DURATIONS && (second % 4 || thread == THREADS); i++) {
            const uint64_t ns = durations_ns[i], count = 1 + random_below(seed, 9);
            struct bucket bucket = bucket_of(log_bucket(ns, BUCKET_BITS), count);
            update_add_change(
                update, thread, path,
                &(struct stats){
                    {count, .sum_ns = count * ns}, ns, ns, .histogram = {&bucket, 1, 1}});
            ended[second][thread][i] = count;
        }
    }
    apply(update);
}

static void assert_ended(const struct scope *scope, uint32_t first_thread, uint32_t last_thread)
{
    uint64_t counts[DURATIONS] = {0}, total_ns = 0;
    for (int64_t second = MAX(window.period.from_ns / SECOND, 0) + 1;
         second <= window.period.to_ns / SECOND; second++)
        for (uint32_t thread = first_thread; thread <= last_thread; thread++)
            for (int i = 0; i < DURATIONS; i++)
                counts[i] += ended[second][thread][i],
                    total_ns += ended[second][thread][i] * durations_ns[i];

    struct table table;
    table_build(&table, &window, scope, &(struct table_options){0});
    assert_is(table.rows.count, total_ns != 0);
    VEC_EACH (row, &table.rows) {
        assert_is((*row)->total_ns, total_ns);
        assert_is((*row)->ended.histogram.count, DURATIONS);
        for (int i = 0; i < DURATIONS; i++)
            assert_is((uint64_t)(*row)->ended.histogram.items[i].count, counts[i]);
    }
    table_free(&table);
}

Test(session, histograms_of_any_window_are_exact_for_all_threads_for_one_and_for_the_exited)
{
    const struct path *const path = path_named(NULL, "a");
    uint64_t seed = 5;

    session.history_budget = 100 << 10;

    for (int64_t second = 1; second <= SECONDS; second++) {
        add_random_second(path, second, &seed);
        const size_t last = random_below(&seed, session.moments.count);
        const int64_t from_ns = session.moments.items[random_below(&seed, last + 1)];
        window_move(&window, second % 5 ? from_ns : WHOLE_LIFE, session.moments.items[last]);

        const uint32_t exited = (uint32_t)(second / 40);
        const uint32_t one = exited + 1 + (uint32_t)random_below(&seed, THREADS - exited);
        assert_ended(&(struct scope){0}, 1, THREADS);
        assert_ended(&(struct scope){.one_thread = true, .thread = one}, one, one);
        assert_ended(&(struct scope){.one_thread = true, .thread = EXITED_THREADS}, 1, exited);
    }
    assert_between(session.moments.count, 16, SECONDS / 2);
}

Test(session, an_open_task_adds_only_its_time_in_the_window)
{
    const struct path *const outer = path_named(NULL, "outer"), *const inner =
                                                                    path_named(outer, "inner");

    for (int64_t second = 10; second <= 12; second++) {
        struct update *const update = new_update(1, second, 1);
        vec_push(&update->snapshot.open,
                 (struct open_task){outer, 1, (uint64_t)(second * SECOND), 1, .thread = 1});
        if (second < 12)
            vec_push(
                &update->snapshot.open,
                (struct open_task){inner, 1, (uint64_t)((second - 5) * SECOND), 1, .thread = 1});
        else
            add_instances(update, inner, 1, 13 * SECOND / 2);
        apply(update);
    }
    window_move(&window, 10 * SECOND, 12 * SECOND);
    assert_is(row_of(SHAPE_TREE, outer).total_ns, 2 * SECOND);
    assert_is(row_of(SHAPE_TREE, inner).total_ns, 3 * SECOND / 2);
    assert_is(row_of(SHAPE_TREE, outer).self_ns, SECOND / 2);
}

Test(session, flat_and_domain_totals_count_recursion_once)
{
    const struct path *const outer = path_named(NULL, "f"), *const between = path_named(outer, "g"),
                             *const inner = path_named(between, "f");
    struct update *const update = new_update(1, 1, 1);

    add_instances(update, outer, 1, 100);
    add_instances(update, between, 1, 70);
    add_instances(update, inner, 2, 20);
    apply(update);
    window_move(&window, WHOLE_LIFE, SECOND);

    const struct row flat = row_of(SHAPE_FLAT, outer);
    assert_is(flat.total_ns, 100);
    assert_is(flat.self_ns, 70);
    assert_is(flat.ended.totals.count, 3);
    assert_is(row_of(SHAPE_DOMAINS, outer).total_ns, 100);
}

Test(session, processes_that_died_long_ago_fold_and_keep_their_counts)
{
    const struct path *const path = path_named(NULL, "a");

    for (int64_t second = 1; second <= 2000; second++) {
        struct update *const update = new_update((uint64_t)second, second, 1);
        update->snapshot.state = PROCESS_EXITED;
        add_instances(update, path, 2, 1000);
        apply(update);
        window_move(&window, WHOLE_LIFE, second * SECOND);
    }
    assert_between(session.processes.count, 257, 400);
    assert_is(row_of(SHAPE_TREE, path).ended.totals.count, 4000);
    window_move(&window, 1990 * SECOND, 2000 * SECOND);
    assert_is(row_of(SHAPE_TREE, path).ended.totals.count, 20);
}

Test(session, spans_that_are_let_go_leave_a_gap_and_slow_ones_stay)
{
    const struct path *const path = path_named(NULL, "a");

    session.span_budget = 100 << 10;
    for (int64_t second = 1; second <= 100; second++) {
        struct update *const update = new_update(1, second, 1);
        for (int64_t i = 0; i <= 1000; i++)
            vec_push(&update->spans, (struct span){path, second * SECOND + i,
                                                   second * SECOND + i + 1, .origin = 1});
        vec_push(&update->batches, (struct span_batch){1, 0, .span_count = 1000});
        vec_push(&update->batches, (struct span_batch){1, 3, .first_span = 1000, .span_count = 1});
        apply(update);
    }
    const struct track *const tracks = process_thread(session.processes.items[0], 1)->tracks;
    uint64_t missing = 0;
    VEC_EACH (gap, &tracks[0].gaps)
        missing += gap->count;
    assert_between(track_bytes(&tracks[0]), 1, session.span_budget);
    assert_is(missing + tracks[0].spans.count, 100000);
    assert_is(tracks[3].spans.count, 100);
}

Test(session, openmp_names_are_made_readable_for_screens_only)
{
    const struct path *const path = path_named(NULL, "loop$omp$parallel:4@/src/file.c:16:1");
    cr_assert_str_eq(path->title, "loop (omp parallel:4) file.c:16");
    cr_assert_str_eq(path->key.name, "loop$omp$parallel:4@/src/file.c:16:1");
    cr_assert_str_eq(path_named(NULL, "f$omp$barrier@unknown:0")->title, "f (omp barrier)");
    cr_assert_str_eq(path_named(NULL, "$omp$")->title, "$omp$");
}

/* Fifty processes end in each second, each with a label of its own. */
static void add_short_lives(const struct path *path, int64_t second)
{
    const struct sink sink = session_sink(&session);
    for (uint64_t i = 0; i < 50; i++) {
        struct update *const update = new_update(50 * (uint64_t)second + i, second, 1);
        struct identity identity = *update->identity;
        struct short_text label = format_short("job %d", (int)identity.id);
        identity.label = label.text;
        update->identity = &identity;
        update->snapshot.state = PROCESS_EXITED;
        add_instances(update, path, 2, 1000);
        sink.update(sink.context, update);
    }
    sink.moment(sink.context, second * SECOND);
}

Test(session, a_light_one_stays_small_among_short_lives_even_behind_a_held_window)
{
    const struct path *const path = path_named(NULL, "a");
    session_set_long_running(&session);
    for (int64_t second = 1; second <= 200; second++) {
        add_short_lives(path, second);
        const int64_t shown = MIN(second, 100);
        window_move(&window, MAX(shown - 5, 1) * SECOND, shown * SECOND);
        assert_is(row_of(SHAPE_TREE, path).ended.totals.count, 100 * MIN(shown - 1, 5));
        assert_between(session.processes.count, 50, 700);
    }
    window_move(&window, 20 * SECOND, 30 * SECOND);
    assert_is(row_of(SHAPE_TREE, path).ended.totals.count, 1000);
    window_move(&window, WHOLE_LIFE, 200 * SECOND);
    assert_is(row_of(SHAPE_TREE, path).ended.totals.count, 20000);

    /* The first labels stay, as an exporter's series do. All later ones share an aggregate. */
    size_t own_labels = 0, shared = 0;
    VEC_EACH (process, &session.processes) {
        const struct identity *const identity = &(*process)->identity;
        own_labels += identity->folded_count && strncmp(identity->label, "job", 3) == 0;
        shared += strcmp(identity->label, "(other)") == 0;
    }
    assert_is(own_labels, 128);
    assert_is(shared, 1);
}

Test(session, a_row_of_many_threads_divides_among_them_and_keeps_their_metadata)
{
    const struct path *const path = path_named(NULL, "a");
    for (int64_t second = 1; second <= 3; second++) {
        struct update *const update = new_update(1, second, 1);
        for (uint32_t thread = 1; thread <= THREADS; thread++) {
            if (thread > 1)
                vec_push(&update->snapshot.threads, (struct thread_state){.id = thread});
            add_instances(update, path_named(NULL, "other"), 1, 7)->thread = thread;
            struct change *const change = add_instances(update, path, thread, 1000);
            change->thread = thread;
            /* The slowest ever comes before the window, on another thread. */
            if (thread == (uint32_t)second) {
                change->metadata = METADATA({"second", text("%d", (int)second), false});
                change->metadata_ns = (uint64_t)(1000 - second);
            }
        }
        apply(update);
    }
    window_move(&window, SECOND, 3 * SECOND);
    const struct table *const table = table_of(NULL, (struct table_options){0});
    const struct row *const row = table_find(table, path);
    assert_is(row->ended.totals.count, THREADS * (THREADS + 1));
    cr_assert_str_eq(row->metadata, "second=2");

    parts threads = parts_of_row(&window, &(struct scope){0}, table, row, false);
    assert_is(threads.count, THREADS);
    VEC_EACH (part, &threads)
        assert_is(part->total_ns, 2000 * part->thread->state.id);
    vec_free(&threads);
}

Test(session, a_threads_open_tasks_are_found_in_their_order_however_the_threads_come)
{
    const struct path *const outer = path_named(NULL, "outer");
    const struct path *const paths[] = {outer, path_named(outer, "inner")};
    struct update *const update = new_update(1, 1, 1);
    for (size_t depth = 0; depth < 2; depth++)
        for (uint32_t thread = THREADS; thread > 0; thread--)
            vec_push(&update->snapshot.open,
                     (struct open_task){paths[depth], .count = 1, .thread = thread});
    apply(update);

    const open_tasks *const all = &process_now(session.processes.items[0])->open;
    for (uint32_t thread = 1; thread <= THREADS; thread++) {
        const open_tasks own = open_tasks_of_thread(all, thread);
        assert_is(own.count, 2);
        for (size_t depth = 0; depth < own.count; depth++)
            cr_assert(own.items[depth].path == paths[depth] && own.items[depth].thread == thread);
    }
    assert_is(open_tasks_of_thread(all, THREADS + 1).count, 0);
}

Test(session, the_slowest_metadata_outlasts_that_of_many_later_moments)
{
    const struct path *const path = path_named(NULL, "a");
    for (int64_t second = 1; second <= 100; second++) {
        struct update *const update = new_update(1, second, 1);
        struct change *const change = add_instances(update, path, 1, 1000);
        change->metadata = METADATA({"second", text("%d", (int)second), false});
        change->metadata_ns = (uint64_t)(1000 - second);
        apply(update);
    }
    window_move(&window, WHOLE_LIFE, 100 * SECOND);
    cr_assert_str_eq(table_find(table_of(NULL, (struct table_options){0}), path)->metadata,
                     "second=1");
    window_move(&window, 90 * SECOND, 100 * SECOND);
    cr_assert_str_eq(table_find(table_of(NULL, (struct table_options){0}), path)->metadata,
                     "second=91");
}
