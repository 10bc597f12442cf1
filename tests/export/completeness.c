/* Every format says whether a report is complete. */
#include "support/outputs.h"

SUITE(completeness);

#define TOO_DEEP "1100* begin d a; 1100* end d"

static bool is_complete(json_t *document)
{
    cr_assert(json_is_boolean(json_object_get(document, "complete")));
    return json_is_true(json_object_get(document, "complete"));
}

static json_t *trace_data(const char *file)
{
    return json_object_get(parse(run_ok("itt-top report -f trace %s", file)), "otherData");
}

static void expect_drops(json_t *document)
{
    cr_assert_not(is_complete(document));
    assert_is(number(the_one(document, "losses", "code", "dropped"), "count"), 76);
    the_one(document, "losses", "code", "depth_limit");
}

Test(completeness, every_format_tells_of_dropped_tasks)
{
    const char *const said = "76 tasks were dropped";
    run_ok("itt-top record -o r.db -- script '" TOO_DEEP "'");
    expect_drops(report("r.db"));
    expect_drops(trace_data("r.db"));
    assert_has(run_ok("itt-top report r.db"), "\nNot whole: dropped (76), depth_limit (");
    assert_has(run("itt-top report -f csv r.db > out.csv").err, said);
    assert_is(count_matching(consume("read_csv", "cat out.csv"), "rows", "complete", "0"), 1024);
    assert_has(run("itt-top report -f folded r.db > /dev/null").err, said);
    run_ok("itt-top report -f pprof r.db | gunzip | grep -a '%s'", said);
    assert_has(run_ok("itt-top report -f prometheus r.db"),
               "itt_top_complete{process=\"\",label=\"\"} 0");
    assert_has(run_ok("itt-top diff r.db r.db"), said);
}

Test(completeness, advice_and_harmless_mistakes_leave_a_report_complete)
{
    run_ok("itt-top record -o r.db -- script 'end d; 20* begin d a, end d'");
    json_t *const document = report("r.db");
    assert_is(warning_count(only_process(document), "unmatched_end"), 1);
    assert_is(length(document, "losses"), 0);
    cr_assert(is_complete(document));
    cr_assert(is_complete(trace_data("r.db")));
    cr_assert(is_complete(parse(run_ok("itt-top diff -f json r.db r.db"))));
    assert_lacks(run_ok("itt-top report r.db"), "Not whole");
    cr_assert_str_empty(run("itt-top report -f csv r.db > out.csv").err);
    the_one(consume("read_csv", "cat out.csv"), "rows", "complete", "1");
    assert_has(run_ok("itt-top report -f prometheus r.db"),
               "itt_top_complete{process=\"\",label=\"\"} 1");
}

Test(completeness, every_format_with_self_times_says_when_they_are_estimates)
{
    const char *const said = "self times are estimates";
    run_ok("itt-top record -o r.db -- script 'begin a outer; begin b inner; end a; end b; "
           "begin a plain; end a'");
    assert_has(run("itt-top report -f csv r.db > out.csv").err, said);
    json_t *const csv = consume("read_csv", "cat out.csv");
    the_one(csv, "rows", "name", "outer", "self_estimated", "1");
    the_one(csv, "rows", "name", "plain", "self_estimated", "0");
    assert_has(run("itt-top report -f folded r.db").err, said);
    assert_has(run("itt-top report -f pprof -o out.pb.gz r.db").err, said);
    run_ok("gunzip < out.pb.gz | grep -a '%s'", said);
    cr_assert_str_empty(run("itt-top report -f folded --task plain r.db").err);
}

Test(completeness, a_window_after_the_drops_is_complete)
{
    script_start("open d a 0");
    cr_assert_not(is_complete(report("%s", "")));
    cr_assert(is_complete(report("--duration 20ms")));
}

Test(completeness, lost_groups_and_stacks_count_only_where_they_are_shown)
{
    run_ok("itt-top record -o r.db -- script '300* begin d a, note d k v#, end d, begin d a, "
           "note d k v#, end d'");
    cr_assert(is_complete(report("r.db")));
    the_one(report("--by k r.db"), "losses", "code", "group_limit");

    query("r.db", "INSERT INTO problem (moment, code, count, message) VALUES (NULL, 'stacks_cut', "
                  "1, 'Cut.')");
    the_one(report("r.db"), "losses", "code", "stacks_cut");
    cr_assert(is_complete(trace_data("r.db")));
    run_ok("itt-top report -f json -o r.json r.db; itt-top diff --fail-above 10 r.db r.json");
}
