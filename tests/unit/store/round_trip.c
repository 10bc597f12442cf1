/* Whatever an update holds comes back from a file, and SQL sees the same. */
#include <inttypes.h>

#include "model/query/columns.h"
#include "unit/store/recordings.h"

MODEL_SUITE(round_trip);

enum { MOMENTS = 60, POOL = 40 };

static uint64_t seed = 1;

static uint64_t any(uint64_t bound)
{
    return random_below(&seed, bound);
}

static const struct path *any_task(void)
{
    return path_named(any(2) ? path_named(NULL, "outer") : NULL, text("task %d", (int)any(3)));
}

static const struct path *any_facet(void)
{
    const struct path *const task = any(3) ? any_task() : NULL;
    const enum kind kind = KINDS + any(KINDS_WITH_FACETS - KINDS);
    const struct path *const facet = path_of(task, kind, "key", "value");
    return kind == KIND_FUNCTION ? path_of(facet, kind, "a.c:1", "callee") : facet;
}

static union measures any_measures(void)
{
    union measures measures;
    for (int i = 0; i < MEASURE_COUNT; i++)
        measures.all[i] = any(2) ? any(3 * SECOND) : 0;
    return measures;
}

static void add_any_change(struct update *update)
{
    struct bucket buckets[3];
    uint64_t index = any(BUCKETS / 4);
    for (size_t i = 0; i < COUNT_OF(buckets); i++, index += 1 + any(BUCKETS / 3 - 320))
        buckets[i] = bucket_of(index, 1 + any(UINT64_C(1) << any(19)));
    const struct stats stats = {{any(99), any(SECOND), any_measures()},
                                any(9),
                                any(99),
                                .histogram = {buckets, any(COUNT_OF(buckets) + 1), 0}};
    update_add_change(update, 1, any(2) ? any_task() : any_facet(), &stats);
}

static void add_any_batch(struct update *update)
{
    const struct span_batch *const batch =
        vec_push(&update->batches,
                 (struct span_batch){
                     1, (uint32_t)any(TIERS), {1, 2, 1 + any(5)}, update->spans.count, any(6)});
    for (size_t i = 0; i < batch->span_count; i++)
        vec_push(&update->spans,
                 (struct span){any(2) ? any_task() : any_facet(), (int64_t)any(99), 99, .origin = 1,
                               .metadata_lost = any(2), .id = (uint32_t)any(3),
                               .parent_id = (uint32_t)any(UINT32_MAX)});
}

static void add_any_slow(struct update *update)
{
    const char *const name = catalog_name(&session.catalog, any(2) ? "main" : "io", SIZE_MAX);
    struct slow_instance slow = {UINT64_MAX - any(9),
                                 any_task(),
                                 name,
                                 1,
                                 50,
                                 50 + (int64_t)any(SECOND),
                                 any_measures(),
                                 metadata_guess("k=v"),
                                 .spans_missing = any(3),
                                 .spans_uncounted = any(2)};
    for (uint64_t count = any(5); count > 0; count--)
        vec_push(&slow.spans,
                 (struct slow_span){any(4) ? any_task() : any_facet(), name, (int64_t)any(99), 99,
                                    (uint32_t)any(slow.spans.count + 1), (uint32_t)any(9)});
    vec_push(&update->slow, slow);
}

/* A few open tasks change at each moment. Some are equal, and some moments change nothing. */
static void add_open_tasks(struct update *update)
{
    static struct open_task pool[POOL];
    for (uint64_t changes = any(4); changes > 0; changes--)
        pool[any(POOL)] = any(4) ? (struct open_task){any(4) ? any_task() : any_facet(),
                                                      (int64_t)any(SECOND),
                                                      any(SECOND),
                                                      1 + any(2),
                                                      .thread = 1,
                                                      .stopped = any(4) == 0,
                                                      .measures = any_measures(),
                                                      .id = (uint32_t)any(3),
                                                      .parent_id = (uint32_t)any(3)}
                                 : pool[any(POOL)];
    for (size_t i = 0; i < POOL; i++) {
        if (!pool[i].path)
            continue;
        const bool is_facet = path_is_facet(pool[i].path);
        struct open_task *const task =
            vec_push(is_facet ? &update->snapshot.open_facets : &update->snapshot.open, pool[i]);
        if (!task->stopped)
            task->age_ns = (uint64_t)(update->snapshot.until_ns - task->begin_ns);
        task->metadata = !is_facet && task->count > 1 ? metadata_guess("k='v'") : NULL;
    }
}

static struct update *any_update(int64_t second)
{
    struct update *const update = new_update(1, second, 1);
    struct thread_state *const thread = update->snapshot.threads.items;
    if ((thread->knows_ready = update->snapshot.knows_cpu = any(2))) {
        thread->ready_ns = update->snapshot.cpu_ns = any(3);
        thread->waits_in = catalog_name(&session.catalog, "futex", SIZE_MAX);
        update->snapshot.ignored_calls = thread->waits_in;
        update->snapshot.standby_ns = any(SECOND);
        update->snapshot.anonymous_bytes = any(SECOND);
        update->snapshot.rss_bytes = update->snapshot.anonymous_bytes + 4096;
        thread->holder_tid = (int32_t)any(3);
        thread->stack = any_facet();
    }
    add_open_tasks(update);
    for (int i = 0; i < 3; i++) {
        add_any_change(update);
        add_any_batch(update);
        add_any_slow(update);
    }
    return update;
}

/* Updates as text: all of it, and the parts that two queries must give. */
struct transcript {
    FILE *all, *open_task, *histograms;
    char *texts[3]; /* of those three, once they are closed */
    size_t lengths[3];
    int sample;
};

static void transcript_open(struct transcript *to)
{
    to->all = open_memstream(&to->texts[0], &to->lengths[0]);
    to->open_task = open_memstream(&to->texts[1], &to->lengths[1]);
    to->histograms = open_memstream(&to->texts[2], &to->lengths[2]);
}

static void transcript_close(const struct transcript *transcript)
{
    fclose(transcript->all);
    fclose(transcript->open_task);
    fclose(transcript->histograms);
    for (size_t i = 0; i < COUNT_OF(transcript->texts); i++)
        keep_until_teardown(transcript->texts[i], free);
}

static void put_totals(FILE *out, const struct path *path, struct totals totals)
{
    fprintf(out, "\n%u %" PRIu64 " %" PRIu64, path->id, totals.count, totals.sum_ns);
    for (int i = 0; i < MEASURE_COUNT; i++)
        fprintf(out, " %" PRIu64, totals.measures.all[i]);
}

static void put_changes(const struct transcript *to, const struct update *update, bool of_facets)
{
    VEC_EACH (change, &update->changes) {
        if (path_is_facet(change->path) != of_facets)
            continue;
        const struct stats stats = change_stats(update, change);
        put_totals(to->all, change->path, change->totals);
        VEC_EACH (bucket, &stats.histogram) {
            fprintf(to->all, " %d:%" PRIu64, (int)bucket->index, (uint64_t)bucket->count);
            if (!of_facets)
                fprintf(to->histograms, "%" PRIu64 "|%" PRIu64 "\n", bucket_ns(bucket),
                        (uint64_t)bucket->count);
        }
    }
}

static void put_spans(FILE *out, const struct update *update)
{
    VEC_EACH (batch, &update->batches)
        fprintf(out, "\n%zu %zu %" PRIu64, batch->first_span, batch->span_count, batch->lost.count);
    VEC_EACH (span, &update->spans)
        fprintf(out, "\n%u %" PRId64 " %d %u %u", span->path->id, span->begin_ns,
                span->metadata_lost, span->id, span->parent_id);
    VEC_EACH (slow, &update->slow) {
        put_totals(out, slow->path, slow_totals(slow));
        fprintf(out, " %" PRIu64 " %" PRId64 " %u %s %s %" PRIu64, slow->id, slow->begin_ns,
                slow->thread, slow->thread_name, metadata_text(slow->metadata),
                2 * slow->spans_missing + slow->spans_uncounted);
        VEC_EACH (span, &slow->spans)
            fprintf(out, "\n%u %s %" PRId64 " %" PRId64 " %u %u", span->path->id, span->thread_name,
                    span->begin_ns, span->end_ns, span->parent, span->thread);
    }
}

static void transcribe(void *context, const struct update *update)
{
    struct transcript *const to = context;
    const struct snapshot *const snapshot = &update->snapshot;
    const struct thread_state *const thread = snapshot->threads.items;
    fprintf(to->all, "\n%d %" PRIu64 " %d %" PRIu64 " %p %d %p", snapshot->knows_cpu,
            snapshot->cpu_ns, thread->knows_ready, thread->ready_ns, (const void *)thread->waits_in,
            thread->holder_tid, (const void *)thread->stack);
    fprintf(to->all, " %" PRIu64 " %p", snapshot->standby_ns,
            (const void *)snapshot->ignored_calls);
    fprintf(to->all, " %" PRIu64 " %" PRIu64, snapshot->rss_bytes, snapshot->anonymous_bytes);
    to->sample++;
    VEC_EACH (task, &snapshot->open) {
        put_totals(to->all, task->path, open_task_totals(task));
        fprintf(to->all, " %" PRId64 " %d %u %u %s", task->begin_ns, task->stopped, task->id,
                task->parent_id, task->metadata ? metadata_text(task->metadata) : "");
        fprintf(to->open_task, "%d|%td|%" PRIu64 "|%" PRIu64 "|%" PRIu64 "\n", to->sample,
                task - snapshot->open.items, task->age_ns, task->measures.blocked_ns,
                task->measures.page_faults);
    }
    VEC_EACH (facet, &snapshot->open_facets)
        put_totals(to->all, facet->path, open_task_totals(facet));
    put_changes(to, update, false);
    put_changes(to, update, true);
    put_spans(to->all, update);
}

Test(round_trip, random_updates_come_back_and_facets_stay_out_of_the_tables_of_tasks)
{
    struct transcript written = {0}, read = {0};
    transcript_open(&written);
    transcript_open(&read);
    struct recorder *const recorder = start_file("r.db");
    uint64_t ended = 0, task_spans = 0, lost_metadata = 0;
    for (int64_t second = 1; second <= MOMENTS; second++) {
        const struct update *const update = any_update(second);
        transcribe(&written, update);
        record(recorder, update);
        ended += update_ended_count(update);
        VEC_EACH (span, &update->spans) {
            task_spans += !path_is_facet(span->path);
            lost_metadata += span->metadata_lost;
        }
    }
    finish_file(recorder, "r.db");
    play_file("r.db", (struct sink){transcribe, sink_ignore_moment, .context = &read});
    transcript_close(&written);
    transcript_close(&read);

    cr_assert_str_eq(read.texts[0], written.texts[0]);
    cr_assert_str_eq(
        text(
            "%s\n",
            sql_rows("r.db", "SELECT sample, seq, age_ns, blocked_ns, page_faults FROM open_task")),
        written.texts[1]);
    cr_assert_str_eq(
        text("%s\n", sql_rows("r.db", "SELECT key, value FROM change, json_each(histogram)")),
        written.texts[2]);
    cr_assert_str_eq(sql_rows("r.db", "SELECT DISTINCT kind FROM path; PRAGMA foreign_key_check"),
                     "task");
    cr_assert_str_eq(sql_rows("r.db", "SELECT sum(count) FROM task_total"),
                     text("%" PRIu64, ended));
    cr_assert_str_eq(sql_rows("r.db", "SELECT count(*) FROM timeline"),
                     text("%" PRIu64, task_spans));
    cr_assert_str_eq(sql_rows("r.db", "SELECT metadata FROM missing"),
                     text("%" PRIu64, lost_metadata));
}

Test(round_trip, pairs_come_back_exactly_though_their_text_is_ambiguous)
{
    /* Both read "a=1; b=2". */
    struct metadata *const one =
        metadata_of_extents("a=1; b=2", (struct pair_extent[]){{2, .value_length = 6}}, 1);
    struct metadata *const cut = metadata_of_extents(
        "a=1; b=2" CUT_MARK, (struct pair_extent[]){{2, 1, false}, {2, 1, true}}, 2);
    const struct path *const task = path_named(NULL, "task");
    const struct path *const groups[] = {
        catalog_group(&session.catalog, task, "a", GROUP_OF_VALUE, "(other)"),
        catalog_group(&session.catalog, task, "a", GROUP_OVERFLOW, NULL)};
    struct recorder *const recorder = start_file("r.db");
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, task, 1, 5);
    update->changes.items->metadata = metadata_copy(one);
    add_instances(update, groups[0], 1, 5);
    add_instances(update, groups[1], 1, 5);
    vec_push(&update->snapshot.open,
             (struct open_task){task, 1, 1, 1, .thread = 1, .metadata = metadata_copy(cut)});
    vec_push(&update->batches, (struct span_batch){1, .span_count = 1});
    vec_push(&update->spans, (struct span){task, 1, 6, .metadata = one, .origin = 1});
    vec_push(&update->slow, (struct slow_instance){1, task, "main", 1, 1, 6, .metadata = cut});
    record(recorder, update);
    finish_file(recorder, "r.db");

    /* A copy has been through the reader and the writer. */
    struct recorder *const copy = start_file("copy.db");
    play_file("r.db", recorder_sink(copy));
    finish_file(copy, "copy.db");
    cr_assert_str_eq(sql_rows("copy.db", "SELECT metadata_pairs FROM change;"
                                         "SELECT metadata_pairs FROM open_task;"
                                         "SELECT metadata_pairs FROM span;"
                                         "SELECT metadata, metadata_pairs FROM slow;"
                                         "SELECT name, is_overflow FROM facet ORDER BY 2"),
                     "2+6\n2+1,2+1!\n2+6\na=1; b=2[cut]|2+1,2+1!\n(other)|0\n(other)|1");
}

static void report_problem(struct recorder *recorder, const char *message, uint64_t count)
{
    const struct sink sink = recorder_sink(recorder);
    sink_tell_problem(&sink, &(struct problem){PROBLEM_NOT_FOLLOWED, count, strdupa(message)});
}

Test(round_trip, problems_are_written_when_they_change_and_come_back)
{
    struct recorder *const recorder = start_file("r.db");
    for (int64_t second = 1; second <= 5; second++) {
        report_problem(recorder, "stays", second < 3 ? 1 : 2);
        report_problem(recorder, "passes", second < 4);
        record(recorder, new_update(1, second, 1));
    }
    report_problem(recorder, "after the last moment", 7);
    finish_file(recorder, "r.db");
    cr_assert_str_eq(sql_rows("r.db", "SELECT count(*) FROM problem"), "5");

    load_file("r.db");
    assert_is(session.problems.count, 2);
    assert_is(session.problems.items[0].count, 2);
    cr_assert_str_eq(session.problems.items[1].message, "after the last moment");
}

/* The second release could save the buckets of all threads under one thread that is not listed. */
Test(round_trip, histograms_summed_over_threads_are_right_for_the_process_and_unknown_for_a_thread)
{
    const struct path *const task = path_named(NULL, "task");
    struct recorder *const recorder = start_file("r.db");
    struct update *const update = new_update(1, 1, 1);
    for (uint32_t thread = 2; thread <= 3; thread++)
        vec_push(&update->snapshot.threads, (struct thread_state){.id = thread});
    add_instances(update, task, 10, 1000);
    add_instances(update, task, 30, 500000)->thread = 2;
    add_instances(update, task, 60, 9000000)->thread = 3;
    update->changes.items[1].bucket_count = update->changes.items[2].bucket_count = 0;
    vec_push(&update->changes,
             (struct change){task, UINT32_MAX, .first_bucket = 1, .bucket_count = 2});
    record(recorder, update);
    finish_file(recorder, "r.db");

    load_file("r.db");
    const struct row *const all = table_of(NULL, (struct table_options){0})->rows.items[0];
    assert_is(all->ended.totals.count, 100);
    cr_assert(row_has_histogram(all));
    assert_between(stats_percentile_ns(&all->ended, 0.3), 490000, 510000);
    assert_between(stats_percentile_ns(&all->ended, 0.5), 8900000, 9000000);
    for (uint32_t thread = 1; thread <= 3; thread++) {
        const struct scope scope = {.one_thread = true, .thread = thread};
        const struct row *const row = table_of(&scope, (struct table_options){0})->rows.items[0];
        assert_is(column_has_value(column_with_key("p50"), row), thread == 1);
    }
    const struct scope exited = {.one_thread = true, .thread = EXITED_THREADS};
    const struct table *const rest =
        table_of(&exited, (struct table_options){.keep_inactive = true});
    assert_is(rest->rows.items[0]->ended.histogram.count, 0);
    const struct process *const process = session.processes.items[0];
    thread_rows threads = process_thread_rows(process, process_now(process));
    assert_is(threads.count, 3);
    vec_free(&threads);
}
