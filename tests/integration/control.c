/* Pausing, ignoring, and the collector's settings. */
#include "integration/both.h"
#include "support/outputs.h"

SUITE(control);

#define RUN_WITH(settings, commands) \
    only_process(parse(run_ok("%s itt-top report -f json -- %s '%s'", settings, script, commands)))

BOTH(control, a_pause_counts_tasks_by_where_they_begin)
{
    json_t *const process =
        RUN("begin d before; open d async 1; pause; begin d during; open d unseen 2; marker d m;"
            "close d 1; resume; begin d after; end d; end d; close d 2; begin d last; end d; "
            "pause; end d");
    assert_is(count_of(process, "before"), 1);
    assert_is(count_of(process, "before/after"), 1);
    assert_is(count_of(process, "before/last"), 1);
    assert_is(count_of(process, "async"), 1);
    assert_is(length(process, "tasks"), 4);
    cr_assert_str_eq(string(process, "collection"), "paused");
    assert_no_warnings(process);
}

BOTH(control, a_pause_reaches_paths_that_take_the_fast_path)
{
    json_t *const process =
        RUN("9* begin d a, end d; @1 pause; 50* begin d a, end d; resume; begin d a; end d");
    assert_is(count_of(process, "a"), 10);
    assert_no_warnings(process);
}

BOTH(control, scoped_pauses_matter_only_for_the_host)
{
    json_t *const process =
        RUN("pause 2; begin d yes; end d; pause 1; begin d no; end d; resume 2; begin d no; end d;"
            "resume 2147483647; begin d yes; end d");
    assert_is(count_of(process, "yes"), 2);
    cr_assert_null(find_row(process, "no"));
}

BOTH(control, detach_is_permanent)
{
    json_t *const process = RUN("begin d a; detach; resume; begin d b; end d; end d");
    assert_is(accounted_for(process), 1);
    assert_is(count_of(process, "a"), 1);
    cr_assert_str_eq(string(process, "collection"), "detached");
}

BOTH(control, an_ignored_thread_is_hidden)
{
    json_t *const process =
        RUN("name main; begin d a; end d; @1 ignore; @1 5* begin d a, end d, marker d m");
    assert_is(length(process, "threads"), 1);
    assert_is(accounted_for(process), 1);
    assert_no_warnings(process);
}

BOTH(control, it_can_start_paused)
{
    assert_is(
        accounted_for(RUN_WITH("ITT_TOP_PAUSED=1", "begin d a; end d; resume; begin d b; end d")),
        1);
}

BOTH(control, domains_can_be_filtered)
{
    json_t *const process = RUN_WITH(
        "ITT_TOP_DOMAINS='db*,http,!db.noise'",
        "3* begin http a, begin db.noise x, begin db.main b, end db.main, end db.noise, end http;"
        "begin other x; open other y 1; close other 1; end other; inc other n");
    assert_is(count_of(process, "a/b"), 3);
    assert_is(length(process, "tasks"), 2);
    assert_is(length(process, "counters"), 0);
    assert_no_warnings(process);
}

BOTH(control, a_domain_switched_inside_a_task_is_accounted_for)
{
    json_t *const process = RUN("begin d a; switch d 0; end d; begin e b; switch e 0; begin e "
                                "unseen; switch e 1; end e; end e");
    assert_is(accounted_for(process), 2);
    assert_is(warning_count(process, "domain_mismatch"), 1);
}

Test(control, the_label_is_the_setting_or_else_the_rank)
{
    const char *const script = "script";
    cr_assert_str_eq(string(RUN_WITH("OMPI_COMM_WORLD_RANK=3", "name x"), "label"), "3");
    cr_assert_str_eq(string(RUN_WITH("SLURM_PROCID=4", "name x"), "label"), "4");
    cr_assert_str_eq(string(RUN_WITH("SLURM_PROCID=4 ITT_TOP_LABEL=mine", "name x"), "label"),
                     "mine");
    cr_assert(json_is_null(json_object_get(RUN("name x"), "label")));
}

Test(control, a_bad_setting_falls_back_and_is_named)
{
    static const char *const bad[] = {
        "ITT_TOP_MEMORY=lots",   "ITT_TOP_MEMORY=-1",
        "ITT_TOP_MEMORY=1",      "ITT_TOP_MEMORY=99999999999999999999g",
        "ITT_TOP_CLOCK=sundial", "ITT_TOP_PAUSED=maybe",
        "ITT_TOP_DEBUG=loud"};
    const char *const script = "script";
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        json_t *const process = RUN_WITH(bad[i], "begin d a; end d");
        assert_is(count_of(process, "a"), 1);
        assert_is(warning_count(process, "bad_setting"), 1);
        assert_has(string(the_one(process, "warnings", "code", "bad_setting"), "message"),
                   text("%.*s", (int)strcspn(bad[i], "="), bad[i]));
    }
    assert_no_warnings(RUN_WITH("ITT_TOP_MEMORY=1g ITT_TOP_PAUSED=0", "name x"));
}

Test(control, the_collector_prints_only_when_asked)
{
    cr_assert_str_eq(run("ITT_TOP_MEMORY=x itt-top exec script 'end d'").err, "");
    assert_has(run("ITT_TOP_DEBUG=1 itt-top exec script 'end d'").err,
               "itt-top collector: publishing to");
}
