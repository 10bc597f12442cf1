/* Which period a report covers: --skip, --duration, -n and --follow. */
#include <inttypes.h>
#include <signal.h>

#include "store/write/recorder.h"
#include "support/outputs.h"

SUITE(windows);

#define SECOND_NS INT64_C(1000000000)

/* Five seconds. In second N, counted from one, N tasks end, and each took a millisecond. */
static void make_recording(void)
{
    static char empty[] = "", name[] = "steady";
    const int64_t start_ns = 1700000000 * SECOND_NS;
    const struct identity identity = {.id = 1,
                                      .pid = 1,
                                      .begin_ns = start_ns,
                                      .host = empty,
                                      .name = name,
                                      .label = empty,
                                      .domains = empty,
                                      .bad_settings = empty};
    struct catalog catalog = {0};
    const struct path *const path = catalog_path(
        &catalog, &(struct path_key){.domain = "d", .name = "work", .kind = KIND_TASK});
    char *problem;
    struct recorder *const recorder = recorder_prepare("r.db", false, &problem);
    const struct sink sink = recorder_sink(recorder);

    for (uint32_t second = 0; second <= 5; second++) {
        const int64_t now_ns = start_ns + second * SECOND_NS;
        struct update update = {&identity, .snapshot = {.time_ns = now_ns, .until_ns = now_ns}};
        struct stats stats = {
            {second, .sum_ns = second * NS_PER_MS}, NS_PER_MS, .max_ns = NS_PER_MS};
        vec_push(&update.snapshot.threads, (struct thread_state){.id = 1, .tid = 1, .name = "t"});
        vec_push(&update.batches, (struct span_batch){.thread = 1, .span_count = second});
        for (int64_t i = second; i > 0; i--)
            vec_push(&update.spans, (struct span){path, now_ns - (i + 1) * NS_PER_MS,
                                                  now_ns - i * NS_PER_MS, .origin = 1});
        histogram_append(&stats.histogram, 0, log_bucket(NS_PER_MS, BUCKET_BITS), second);
        if (second)
            update_add_change(&update, 1, path, &stats);
        sink.update(sink.context, &update);
        sink.moment(sink.context, now_ns);
        stats_free(&stats);
        update_free(&update);
    }
    cr_assert(recorder_close(recorder) == NULL);
    catalog_free(&catalog);
}

/* The count of "work" in each document of a stream, with spaces between. */
static const char *counts_in(const char *stream)
{
    const char *counts = "";
    for (const char *end; (end = strchr(stream, '\n')); stream = end + 1)
        counts = text("%s%s%" PRId64, counts, *counts ? " " : "",
                      sum_of(parse(text("%.*s", (int)(end - stream), stream)), "work", "count"));
    return counts;
}

static const char *counts_with(const char *options)
{
    return counts_in(run_ok("itt-top report -f json %s", options));
}

Test(windows, a_range_of_a_recording)
{
    make_recording();
    cr_assert(json_is_null(json_object_get(report("r.db"), "window_ns")));
    assert_is(count_of(report("r.db"), "work"), 15);
    assert_is(count_of(report("--duration 2s r.db"), "work"), 3);
    assert_is(count_of(report("--skip 3s r.db"), "work"), 9);
    assert_is(count_of(report("--skip 4s --duration 1h r.db"), "work"), 5);
    assert_is(number(report("--skip 1s --duration 2s r.db"), "window_ns"), 2 * SECOND_NS);
    assert_fails(run("itt-top report --skip 9s r.db"), 1, "the recording is 5.00s long");
}

Test(windows, a_range_between_moments_takes_at_least_one_interval)
{
    make_recording();
    json_t *const narrow = report("--skip 2s --duration 100ms r.db");
    assert_is(number(narrow, "window_ns"), SECOND_NS);
    assert_is(count_of(narrow, "work"), 3);
}

Test(windows, every_format_takes_a_range)
{
    static const char command[] = "itt-top report --skip 1s --duration 2s r.db -f";
    make_recording();
    assert_has(run_ok("%s text", command), "last 2.00s");
    cr_assert_str_eq(run_ok("%s folded", command), "work 5000000\n");
    the_one(consume("read_csv", "%s csv", command), "rows", "count", "5", "window_ns",
            "2000000000");
    assert_is(length(consume("read_trace", "%s trace", command), "events"), 5);
    /* Prometheus counts from the start, whatever the range. */
    assert_has(run_ok("%s prometheus | grep _count", command), "} 6\n");
}

Test(windows, one_after_another_in_a_recording)
{
    make_recording();
    cr_assert_str_eq(counts_with("--follow r.db"), "1 2 3 4 5");
    cr_assert_str_eq(counts_with("--follow -d 2s r.db"), "3 7 5");
    cr_assert_str_eq(counts_with("--follow -d 100ms r.db"), "1 2 3 4 5");
    cr_assert_str_eq(counts_with("-n 2 --skip 2s r.db"), "3 4");
    cr_assert_str_eq(counts_with("--follow --duration 3s r.db"), "1 2 3");
    assert_is(length(consume("read_csv", "itt-top report -f csv --follow r.db"), "rows"), 5);
    assert_is(length(consume("read_trace", "itt-top report -f trace -n 3 r.db"), "events"), 6);
}

Test(windows, a_long_pause_in_a_recording_is_one_window)
{
    make_recording();
    query("r.db", "UPDATE moment SET time_ns = time_ns * 2 WHERE id > 3");
    cr_assert_str_eq(
        counts_in(run_ok("timeout -s KILL 20 itt-top report -f json --follow -d 10ms r.db")),
        "1 2 3 4 5");
}

Test(windows, record_keeps_its_range_for_reports_and_diff)
{
    make_recording();
    run_ok("itt-top record --skip 2s --duration 2s -o part.db r.db");
    assert_is(count_of(report("part.db"), "work"), 7);
    assert_is(count_of(report("--skip 1s part.db"), "work"), 4);
    json_t *const diff = parse(run_ok("itt-top diff -f json --metric count r.db part.db"));
    assert_is(json_number_value(json_object_get(element(diff, "rows", 0), "new")), 7);
    assert_fails(run("itt-top record --skip 9s -o none.db r.db"), 1, "--skip leaves nothing");
    cr_assert_str_eq(run_ok("ls"), "part.db\nr.db\n");
}

Test(windows, a_live_range_leaves_out_what_came_before)
{
    script_start("9* begin d work, end d; begin d waiting");
    assert_is(count_of(report(" "), "work"), 9);
    cr_assert_str_eq(counts_with("-n 3 -d 20ms"), "0 0 0");

    json_t *const range = report("--skip 20ms --duration 50ms");
    cr_assert(find_row(range, "work") == NULL);
    assert_between(number(range, "window_ns"), 50 * NS_PER_MS, 20 * SECOND_NS);
    cr_assert(number(row(range, "waiting"), "total_ns") > 0);
}

Test(windows, following_counts_each_task_once_and_ends_with_the_process)
{
    struct target *const script = script_start("9* begin d work, end d");
    struct target *const follower =
        target_start("itt-top report -f json --follow -d 20ms -p %d", script->pid);
    int64_t total = sum_of(parse(target_read_line(follower)), "work", "count");
    script_do(script, "20* begin d work, end d, sleep 3");
    target_finish(script, 0);

    json_t *window;
    do {
        window = parse(target_read_line(follower));
        total += sum_of(window, "work", "count");
    } while (strcmp(string(only_process(window), "state"), "alive") == 0);
    assert_is(total, 20);
    assert_is(target_finish(follower, 0), 0);
}

Test(windows, following_a_command_misses_nothing)
{
    cr_assert_str_eq(counts_with("--follow -d 1h -- script '4* begin d work, end d'"), "4");
}
