/* Other people's parsers read every format, with names that are hard to write. */
#include "support/outputs.h"

SUITE(consumers);

#define FLAMEGRAPH "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"

/*
 * Each name as a script takes it, as plain text, and as CSV, folded stacks and Prometheus write it.
 */
static const struct name {
    const char *word, *text, *cell, *frame, *label;
} names[] = {
    {"say%20%22hi%22", .text = "say \"hi\""},
    {"a%3bb", "a;b", .frame = "a:b"},
    {"a%2cb", .text = "a,b"},
    {"two%0d%0alines", "two\r\nlines", .frame = "two\\x0d\\nlines", .label = "two\\x0d\\nlines"},
    {"back%5c", .text = "back\\"},
    {"{x}&y", .text = "{x}&y"},
    {"描画", .text = "描画"},
    {"bad%ff%c3", .text = "bad\\xff\\xc3"},
    {"clear%1b[2J", "clear\033[2J", .cell = "clear\\x1b[2J", .frame = "clear\\x1b[2J",
     .label = "clear\\x1b[2J"},
    {"step%2012", "step 12", .frame = "step_12"},
    {"=1+1", "=1+1", .cell = "'=1+1"},
    {"+a", "+a", .cell = "'+a"},
    {"-a", "-a", .cell = "'-a"},
    {"@a", "@a", .cell = "'@a"},
    {"007", "007", .cell = "'007"},
};

#define EACH_NAME(name) \
    for (const struct name *name = names; name < names + COUNT_OF(names); name++)
#define OR_TEXT(name, form) ((name)->form ? (name)->form : (name)->text)

/* Each name is a domain, a task that runs twice for a millisecond, a counter and a thread. */
static void record_names(void)
{
    const char *commands = "clock 1 1000000000 0";
    EACH_NAME(name)
    {
        const int thread = (int)(name - names);
        const char *const word = name->word;
        commands =
            text("%s; @%d name %s; inc %s %s; @%d 2* begin_ex %s %s 1 0, end_ex %s 1 1000000",
                 commands, thread, word, word, word, thread, word, word, word);
    }
    run_ok("ITT_TOP_LABEL=$'\"\\n\\xff' itt-top record -o r.db -- script '%s'", commands);
}

Test(consumers, python_reads_json)
{
    record_names();
    json_t *const process = only_process(consume("read_json", "itt-top report -f json r.db"));
    EACH_NAME(name)
    {
        assert_is(count_of(thread_named(process, name->text), name->text), 2);
        the_one(process, "counters", "domain", name->text, "name", name->text);
    }
    consume("read_json", "itt-top report -f json -- script '%s; set d odd 8 nan'", every_kind);
}

Test(consumers, python_reads_csv)
{
    record_names();
    json_t *const table = consume("read_csv", "itt-top report -f csv r.db");
    assert_is(length(table, "rows"), COUNT_OF(names));
    EACH_NAME(name)
    the_one(table, "rows", "name", OR_TEXT(name, cell), "domain", OR_TEXT(name, cell), "total_ns",
            "2000000", "label", "\"\n\\xff");

    json_t *const kinds = consume("read_csv", "itt-top report -f csv " FIXTURE);
    the_one(kinds, "rows", "path", "request > query", "count", "3", "parent",
            string(the_one(kinds, "rows", "path", "request"), "id"));
    the_one(kinds, "rows", "name", "pending", "kind", "overlapped", "mean_ns", "", "open_count",
            "1");
}

Test(consumers, python_reads_a_trace)
{
    record_names();
    json_t *const trace = consume("read_trace", "itt-top report -f trace r.db");
    EACH_NAME(name)
    assert_is(count_matching(trace, "events", "name", name->text, "thread", name->text), 2);
}

Test(consumers, text_holds_no_control_characters)
{
    record_names();
    run_ok("itt-top report r.db > shown; itt-top diff r.db r.db >> shown; iconv -f UTF-8 shown");
    assert_is(run("grep '[[:cntrl:]]' shown").status, 1);
    assert_has(run_ok("cat shown"), "two\\x0d\\nlines");
}

Test(consumers, flamegraph_reads_folded_stacks)
{
    require(run("test -r " FLAMEGRAPH).status == 0, "flamegraph.pl");
    record_names();
    json_t *const frames =
        consume("read_flamegraph", "itt-top report -f folded r.db | perl " FLAMEGRAPH);
    assert_is(number(frames, "all"), COUNT_OF(names) * 2000000);
    EACH_NAME(name)
    assert_is(number(frames, OR_TEXT(name, frame)), 2000000);
}

Test(consumers, folded_stacks_hold_self_time)
{
    cr_assert_str_eq(
        run_ok("itt-top report -f folded -- script 'clock 1 1000000000 0; marker d m;"
               "begin_ex d a 1 0; begin_ex d b 1 100; end_ex d 1 400; end_ex d 1 1000'"),
        "(clock 1);a 700\n(clock 1);a;b 300\n");
}

#define COUNT "metric", "itt_top_task_duration_seconds_count"
#define BUCKET "metric", "itt_top_task_duration_seconds_bucket"

static json_t *metrics_of(const char *source)
{
    require_python("prometheus_client");
    require_program("promtool");
    run_ok("itt-top report -f prometheus -o m.prom %s && promtool check metrics < m.prom", source);
    return consume("read_prometheus", "cat m.prom");
}

Test(consumers, prometheus_reads_metrics)
{
    record_names();
    json_t *const metrics = metrics_of("r.db");
    EACH_NAME(name)
    the_one(metrics, "series", COUNT, "task", OR_TEXT(name, label), "value", "2");
}

Test(consumers, prometheus_buckets_gauges_and_merging)
{
    for (int i = 0; i < 2; i++)
        script_start(
            text("%s %s %s", exactly("t", 3, 200000), exactly("t", 1, 3000000), every_kind));
    json_t *const metrics = metrics_of("");
    the_one(metrics, "series", BUCKET, "task", "t", "le", "0.0001", "value", "0");
    the_one(metrics, "series", BUCKET, "task", "t", "le", "0.00025", "value", "6");
    the_one(metrics, "series", BUCKET, "task", "t", "le", "0.005", "value", "8");
    the_one(metrics, "series", "metric", "itt_top_task_duration_seconds_sum", "task", "t", "value",
            "0.0072");
    the_one(metrics, "series", "metric", "itt_top_tasks_open", "task", "waiting", "value", "2");
    the_one(metrics, "series", "metric", "itt_top_value", "name", "level", "value", "-14");
    the_one(metrics, "series", "metric", "itt_top_processes", "value", "2");
    the_one(metrics, "series", "code", "unmatched_end", "value", "2");
}

Test(consumers, prometheus_names_that_come_out_alike_have_a_series_each)
{
    json_t *const metrics = metrics_of(text(
        "-- script 'marker d a%%0a; marker d a%%5cn; marker d %0300d; marker d %0300d'", 1, 2));
    assert_is(count_matching(metrics, "series", COUNT, "value", "1"), 4);
    the_one(metrics, "series", COUNT, "task", "a\\n");
}

Test(consumers, prometheus_cuts_every_long_label_without_merging_series)
{
    const char *const start = text("%0250d", 0);
    script_start(text("4* inc d %s#, marker %s# m", start, start));
    json_t *const metrics = metrics_of("");
    assert_is(count_matching(metrics, "series", "metric", "itt_top_value"), 4);
    json_t *const counts = matching(metrics, "series", COUNT, "value", "1");
    assert_is(json_array_size(counts), 4);
    assert_is(strlen(string(json_array_get(counts, 0), "domain")), 200);
    assert_has(string(json_array_get(counts, 0), "domain"), "000 [cut ");
}

Test(consumers, flamegraph_keeps_apart_siblings_that_read_alike)
{
    require(run("test -r " FLAMEGRAPH).status == 0, "flamegraph.pl");
    run_ok("itt-top record -o r.db -- script '%s %s %s begin_ex e a:b 1 0; end_ex e 1 400'",
           exactly("a%3bb", 1, 100), exactly("a:b", 1, 200), exactly("c", 1, 300));
    json_t *const frames =
        consume("read_flamegraph", "itt-top report -f folded r.db | perl " FLAMEGRAPH);
    assert_is(number(frames, "a:b [d]"), 200);
    assert_is(number(frames, "c"), 300);
    assert_is(number(frames, "a:b [e]"), 400);
    assert_is(number(frames, "all"), 1000);
}

Test(consumers, prometheus_series_are_bounded_and_lose_no_count)
{
    json_t *const metrics = metrics_of("-- script '800* begin d t#, end d'");
    assert_is(count_matching(metrics, "series", COUNT), 501);
    the_one(metrics, "series", COUNT, "task", "(other)", "value", "300");
}
