/* itt-top diff. Durations are on a user clock, so that they are exact. */
#include "support/outputs.h"

SUITE(diff);

static void save(const char *file, const char *commands)
{
    const char *const verb = strstr(file, ".db") ? "record --force" : "report -f json";
    run_ok("mkdir -p $(dirname %s); itt-top %s -o %s -- script '%s'", file, verb, file, commands);
}

static json_t *compare(int status, const char *arguments)
{
    const struct result result = run("itt-top diff -f json %s", arguments);
    cr_assert(result.status == status, "status %d from diff %s\n%s%s", result.status, arguments,
              result.out, result.err);
    return parse(result.out);
}

static const char *verdict_of(json_t *diff, const char *name)
{
    return string(the_one(diff, "rows", "name", name), "verdict");
}

static double figure(json_t *diff, const char *name, const char *key)
{
    return json_number_value(json_object_get(the_one(diff, "rows", "name", name), key));
}

static const char *run_of(int64_t slower_ns, int64_t faster_ns, const char *own)
{
    return text("%s %s %s %s", exactly("slower", 20, slower_ns), exactly("faster", 20, faster_ns),
                exactly("steady", 20, 5000), exactly(own, 20, 5000));
}

Test(diff, recordings_and_reports_in_any_mix)
{
    static const char *const pairs[] = {"a.db b.db", "a.json b.db", "a.db <(cat b.json)"};
    save("a.db", run_of(1000000, 1000000, "gone"));
    save("b.db", run_of(1500000, 500000, "come"));
    run_ok("itt-top report -f json -o a.json a.db && itt-top report -f json -o b.json b.db");
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        json_t *const diff = compare(0, pairs[i]);
        cr_assert_str_eq(verdict_of(diff, "slower"), "higher");
        cr_assert_str_eq(verdict_of(diff, "faster"), "lower");
        cr_assert_str_eq(verdict_of(diff, "steady"), "same");
        cr_assert_str_eq(verdict_of(diff, "gone"), "vanished");
        cr_assert_str_eq(verdict_of(diff, "come"), "new");
        assert_is(figure(diff, "slower", "change_percent"), 50);
    }
    run_ok("itt-top diff a.db b.db | grep -E '1.00ms +1.50ms +\\+50.0%% .* higher +slower'");
}

Test(diff, the_gate_trips_only_above_its_threshold)
{
    save("a.json", run_of(1000000, 1000000, "gone"));
    save("b.json", run_of(1200000, 100000, "come"));
    json_t *const diff = compare(3, "--fail-above 19 a.json b.json");
    cr_assert_str_eq(verdict_of(diff, "slower"), "regressed");
    assert_is(number(diff, "regressed"), 1);
    compare(0, "--fail-above 21 a.json b.json");
    compare(0, "--fail-above 19 --task '!slower' a.json b.json");
}

Test(diff, each_metric)
{
    static const char *const metrics[][2] = {
        {"total", "total_ns"}, {"self", "self_ns"}, {"count", "count"}, {"mean", "mean_ns"},
        {"min", "min_ns"},     {"p50", "p50_ns"},   {"p90", "p90_ns"},  {"p99", "p99_ns"},
        {"p999", "p999_ns"},   {"max", "max_ns"}};
    save("a.db", text("%s %s", exactly("t", 3000, 10000), exactly("t", 2000, 12000)));
    save("b.db", text("%s %s", exactly("t", 4000, 30000), exactly("t", 3000, 40000)));
    json_t *const after = row(report("b.db"), "t");
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        assert_is(figure(compare(3, text("--fail-above 10 --metric %s a.db b.db", metrics[i][0])),
                         "t", "new"),
                  number(after, metrics[i][1]));
}

Test(diff, rows_match_by_kind_clock_and_path)
{
    save("a.json", "begin d a; begin d t; end d; end d; marker d k; begin d c; end d");
    save("b.json",
         text("begin d a; end d; begin d t; end d; begin d k; end d; %s", exactly("c", 1, 5)));
    json_t *const diff = compare(0, "a.json b.json");
    assert_is(count_matching(diff, "rows", "verdict", "new"), 3);
    assert_is(count_matching(diff, "rows", "verdict", "vanished"), 3);
}

static void save_runs(const char *dir, int64_t first_ns, int64_t second_ns, int64_t third_ns)
{
    save(text("%s/1.json", dir), exactly("t", 20, first_ns));
    save(text("%s/2.db", dir), exactly("t", 20, second_ns));
    save(text("%s/3.json", dir), exactly("t", 20, third_ns));
}

Test(diff, directories_go_by_their_medians)
{
    save_runs("old", 1000, 1010, 990);
    save_runs("outlier", 9000, 1005, 1000);
    save_runs("slow", 1500, 1600, 900);
    assert_is(figure(compare(0, "--fail-above 10 old outlier"), "t", "new"), 1005);
    json_t *const diff = compare(3, "--fail-above 10 old slow");
    assert_is(figure(diff, "t", "old"), 1000);
    assert_is(figure(diff, "t", "new"), 1500);
    assert_is(number(diff, "old_runs"), 3);
}

Test(diff, the_spread_between_runs_is_no_regression)
{
    save_runs("old", 700, 1000, 1300);
    save_runs("new", 1400, 1400, 1400);
    cr_assert_str_eq(verdict_of(compare(0, "--fail-above 10 old new"), "t"), "same");
}

Test(diff, a_few_slow_instances_are_no_regression)
{
    save("a.json", text("%s %s", exactly("t", 98, 1000), exactly("t", 2, 100000)));
    save("b.json", text("%s %s", exactly("t", 96, 1000), exactly("t", 4, 100000)));
    save("c.json", exactly("t", 100, 1000));
    cr_assert(figure(compare(0, "--fail-above 10 a.json b.json"), "t", "change_percent") > 50);
    cr_assert(figure(compare(0, "--fail-above 10 c.json a.json"), "t", "change_percent") > 50);
}

Test(diff, a_percentile_in_the_next_bucket_is_no_regression)
{
    save("a.json", text("%s %s", exactly("t", 30, 1048575), exactly("t", 1, 2000000)));
    save("b.json", text("%s %s", exactly("t", 30, 1048577), exactly("t", 1, 2000000)));
    json_t *const diff = compare(0, "--fail-above 1 --metric p50 a.json b.json");
    cr_assert(figure(diff, "t", "change_percent") > 1);
}

Test(diff, a_percentile_that_rests_on_a_few_instances_is_no_regression)
{
    save("a.json", text("%s %s", exactly("t", 91, 1000), exactly("t", 9, 50000)));
    save("b.json", text("%s %s", exactly("t", 88, 1000), exactly("t", 12, 50000)));
    save("c.json", text("%s %s", exactly("t", 88, 100000), exactly("t", 12, 200000)));
    cr_assert(figure(compare(0, "--fail-above 10 --metric p90 a.json b.json"), "t", "new") > 40000);
    compare(3, "--fail-above 10 --metric p90 a.json c.json");
}

Test(diff, rows_with_few_instances_are_not_judged)
{
    save("a.json", text("%s %s", exactly("rare", 9, 1000), exactly("t", 20, 1000)));
    save("b.json", text("%s %s", exactly("rare", 9, 9000), exactly("t", 20, 1000)));
    cr_assert_str_eq(verdict_of(compare(0, "--fail-above 10 a.json b.json"), "rare"), "too_few");
    compare(3, "--fail-above 10 --min-count 9 a.json b.json");
    assert_fails(run("itt-top diff --fail-above 10 --metric p99 a.json b.json"), 1, "too few");
}

Test(diff, a_task_that_runs_once_is_judged_over_enough_runs)
{
    save("old/0.json", exactly("t", 1, 1000));
    save("new/0.json", exactly("t", 1, 2000));
    run_ok("for i in {1..8}; do cp old/{0,$i}.json; cp new/{0,$i}.json; done");
    compare(1, "--fail-above 10 old new");
    run_ok("cp old/{0,9}.json; cp new/{0,9}.json");
    compare(3, "--fail-above 10 old new");
}

Test(diff, nothing_comparable_is_a_failure)
{
    save("a.json", exactly("one", 20, 1000));
    save("b.json", exactly("other", 20, 1000));
    assert_fails(run("itt-top diff a.json b.json"), 1, "no row in common");
    assert_fails(run("mkdir none; itt-top diff a.json none"), 1,
                 "none: the directory holds no runs");
}

Test(diff, a_report_may_have_been_through_an_editor)
{
    save("a.json", exactly("t", 20, 1000));
    run_ok("(printf '\\xef\\xbb\\xbf'; sed 's/$/\\r/; s/\"version\":1/&.0,\"later\":[]/' a.json) > "
           "b.json");
    cr_assert_str_eq(verdict_of(compare(0, "a.json b.json"), "t"), "same");
}

Test(diff, a_bad_report_is_named_with_its_cause)
{
    static const char *const cases[][2] = {
        {"echo hello", "neither a recording nor a JSON report"},
        {"head -c 200 a.json", "neither a recording nor a JSON report"},
        {"echo '{\"tasks\": []}'", "not an itt-top report"},
        {"sed 's/\"version\":1/\"version\":2/' a.json", "version 2 is newer"},
        {"sed 's/\"parent\":null/\"parent\":9/' a.json", "a parent that is not in the list"},
        {"sed 's/\"mean_ns\":1000/\"mean_ns\":\"1000\"/' a.json", "mean_ns"},
    };
    save("a.json", exactly("t", 20, 1000));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct result result =
            run("%s > bad.json; itt-top diff a.json bad.json", cases[i][0]);
        assert_fails(result, 1, cases[i][1]);
        assert_has(result.err, "bad.json: ");
    }
}

Test(diff, a_report_may_have_been_through_any_json_tool)
{
    static const char *const rewrites[] = {
        "json.dump(d, out, indent=4, sort_keys=True)",
        "json.dump([d], out)",
        "d['tasks'].reverse(); json.dump(d, out)",
        "d['tasks'] = [{k: t[k] for k in t if t[k] != None} for t in d['tasks']];json.dump(d, out)",
        "out.write(json.dumps(d, ensure_ascii=False).replace(': 20,', ': 2e1,'))",
    };
    require_python("json");
    save("a.json", text("20* begin d caf%%c3%%a9%%22], begin d inner, end d, end d; %s",
                        exactly("t", 20, 1000)));
    const char *const expected = run_ok("itt-top diff a.json a.json");
    for (size_t i = 0; i < COUNT_OF(rewrites); i++) {
        run_ok("python3 -c \"import json; d = json.load(open('a.json')); out = open('b.json', 'w', "
               "encoding='utf-8'); %s\"",
               rewrites[i]);
        cr_assert_str_eq(run_ok("itt-top diff a.json b.json"), expected, "after %s", rewrites[i]);
    }
    assert_fails(run("iconv -t UTF-16 a.json > b.json; itt-top diff a.json b.json"), 1,
                 "b.json: it is UTF-16");
}

Test(diff, a_directory_holds_runs_of_any_name_and_backups_are_none)
{
    save("old/ext4-journal-1.json", exactly("t", 20, 1000));
    save("old/2.json~", exactly("t", 20, 9000));
    json_t *const diff = compare(0, "old old");
    assert_is(number(diff, "old_runs"), 1);
    assert_is(figure(diff, "t", "old"), 1000);
    assert_fails(run("echo Notes > old/README; itt-top diff old old"), 1,
                 "old/README: neither a recording nor a JSON report; make one");
}

Test(diff, the_same_work_in_more_pieces_is_not_simply_lower)
{
    save("a.json", exactly("t", 20, 4000));
    save("b.db", exactly("t", 80, 2000));
    json_t *const diff = compare(0, "a.json b.db");
    assert_has(string(the_one(diff, "warnings", "code", "counts_differ"), "message"),
               "4.0 times for t");
    cr_assert(json_number_value(json_object_get(diff, "old_elapsed_ns")) > 0);
    cr_assert(json_number_value(json_object_get(diff, "new_elapsed_ns")) > 0);
    const char *const shown = run_ok("itt-top diff a.json b.db");
    assert_has(shown, "; elapsed ");
    assert_has(shown, "  20        80 ");
    assert_has(shown, "Warning: The counts of 1 row differ");
    assert_is(length(compare(0, "a.json a.json"), "warnings"), 0);
}
