/* The tests that take minutes: `make stress`. */
#include "safety/hostile.h"

TestSuite(longest, .init = harness_setup, .fini = harness_teardown, .timeout = 900);

Test(longest, a_billion_tasks)
{
    assert_is(count_of(run_without_growth("spin 340000000"), "tiny"), 1020000000);
}

Test(longest, a_hundred_thousand_threads)
{
    json_t *const process = run_without_growth("churn 34000");
    assert_is(count_of(process, "outer/inner"), 102000);
    assert_is(length(process, "threads"), 64 + 1);
}

Test(longest, a_million_names)
{
    json_t *const process = run_without_growth("names 340000");
    assert_is(count_of(process, "(other)"), 1020000 - 65536);
    assert_is(warning_count(process, "name_limit"), 1020000 - 65536);
}

Test(longest, two_hundred_thousand_signals)
{
    assert_is(sum_of(run_hostile("", "signals 200000"), NULL, "open_count"), 0);
}
