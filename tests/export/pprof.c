/* Go's own pprof reads the profile. */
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
    const char *const traces = pprof("-traces");
    assert_has(traces, "in\\x1b\\xff\n");
    assert_has(strstr(traces, "ms   in"), " outer\n");
    assert_has(pprof("-tags"), "porter");
}

Test(pprof, sampled_functions_go_beneath_their_task_and_carry_its_label)
{
    skip_under_sanitizers();
    run_ok("itt-top record --stacks=499 -o r.db --duration 2s --demo");
    run_ok("itt-top report -f pprof -o p.pb.gz r.db");
    assert_has(pprof("-top -sample_index cpu -tagfocus task=compress -nodecount 2"),
               " find_matches\n");
    assert_has(pprof("-top -sample_index blocked -focus '^template$' -nodecount 1"), "nanosleep\n");
    assert_has(pprof("-top -lines"), "compress.c:");

    const char *const folded =
        run_ok("itt-top report -f folded r.db | grep ^request.render.compress");
    assert_has(folded, ";find_matches ");
}
