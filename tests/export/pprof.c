/* Go's own pprof reads the profile. */
#include <signal.h>

#include "support/outputs.h"

SUITE(pprof);

/* Go keeps the tool that it builds in its cache, which must be somewhere that can be written. */
static const char *pprof(const char *arguments)
{
    require_program("go");
    return run_ok("HOME=$PWD go tool pprof %s p.pb.gz", arguments);
}

Test(pprof, without_stacks_it_has_the_self_time_of_each_path)
{
    run_ok("itt-top record -o r.db -- script 'name porter; begin d outer; begin d in%%1b%%ff; "
           "sleep 30; end d; end d'");
    run_ok("itt-top report -f pprof -o p.pb.gz r.db");
    const int64_t self_ns = number(element(report("r.db"), "tasks", 1), "self_ns");
    assert_has(pprof("-top -unit ns"), text(" %lldns ", (long long)self_ns));
    const char *const traces = pprof("-traces -unit ms");
    assert_has(traces, "in\\x1b\\xff\n");
    assert_has(strstr(traces, "ms   in"), " outer\n");
    assert_has(pprof("-tags"), "porter");
}

Test(pprof, names_that_are_escaped_alike_stay_apart)
{
    run_ok("itt-top report -f pprof -o p.pb.gz -- script 'begin d a%%0a; sleep 1; end d; begin d "
           "a%%5cn; sleep 1; end d'");
    const char *const top = pprof("-top -nodefraction 0");
    assert_has(top, "  a\\n\n");
    assert_has(top, "  a\\n [");
}

static bool has_sampled(const char *task, const char *function)
{
    return run("itt-top report -f folded r.db | awk '/%s;.*%s / { ns += $NF } END { exit ns < 5e7 "
               "}'",
               task, function)
               .status == 0;
}

Test(pprof, sampled_functions_go_beneath_their_task_and_carry_its_label)
{
    skip_under_sanitizers();
    struct target *const recorder =
        target_start("itt-top record --stacks=499 -d 100ms -o r.db --demo");
    WAIT_UNTIL(has_sampled("compress", "find_matches"));
    assert_is(target_finish(recorder, SIGTERM), 0);
    run_ok("itt-top report -f pprof -o p.pb.gz r.db");
    assert_has(pprof("-top -sample_index cpu -tagfocus task=compress -nodecount 2"),
               " find_matches\n");
    assert_has(pprof("-top -lines"), "compress.c:");

    const char *const folded =
        run_ok("itt-top report -f folded r.db | grep ^request.render.compress");
    assert_has(folded, ";find_matches ");
}

/* The sleep outlasts the recording, so that the sampler sees it however late it runs. */
Test(pprof, a_sleeping_function_has_blocked_time)
{
    skip_under_sanitizers();
    struct target *const recorder = target_start(
        "itt-top record --stacks -d 50ms -o r.db -- script 'begin d nap; sleep 600000'");
    WAIT_UNTIL(has_sampled("nap", "nanosleep"));
    target_finish(recorder, SIGTERM);
    run_ok("itt-top report -f pprof -o p.pb.gz r.db");
    assert_has(pprof("-top -sample_index blocked -focus '^nap$' -nodecount 1"), "nanosleep\n");
}
