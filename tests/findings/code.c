/* Causes in the code itself are named, and programs with nothing wrong give no finding. */
#include "findings/support.h"

SUITE(code);

Test(code, a_hot_function_is_named_with_its_line)
{
    json_t *const finding =
        assert_cause(judged("--stacks", "code hot_function"),
                     "hot_code: compress runs *% of its time in find_matches, most at code.c:6*");
    assert_is(length(finding, "path"), 2);
    if (strcmp(string(finding, "code"), "hot_code") == 0)
        assert_between(number(finding, "ns") / 1000000, 800, 1500);
}

Test(code, time_in_a_library_is_named_by_the_function_that_calls_it)
{
    assert_cause(judged("--stacks", "code hot_library"),
                 "hot_code: export runs *% of its time in copy_rows, * at code.c:*");
}

Test(code, the_function_that_touches_new_pages_is_named)
{
    assert_cause(judged("--stacks", "code new_pages"),
                 "page_faults: decode spends *% of its time *page faults*, in grow_buffer*");
}

Test(code, so_is_one_in_a_program_without_marks)
{
    json_t *const finding =
        assert_cause(judged("--stacks", "code new_pages_unmarked"),
                     "page_faults: code spends *% of its time * page faults, in grow_buffer*");
    assert_is(length(finding, "path"), 0);
}

Test(code, a_recording_gives_the_finding_too)
{
    run_ok("cp \"$BUILD\"/tests/findings/code . && "
           "%s itt-top record --stacks -o run.db -- ./code hot_function",
           as_plain_user());
    assert_cause(report("run.db"), "hot_code: compress runs *% of its time in find_matches*");
    const char *const lines = run_ok("itt-top report run.db");
    cr_assert(strstr(lines, "Findings:") && strstr(lines, "Findings:") < strstr(lines, "TOTAL"));
}

Test(code, a_busy_program_with_an_even_profile_gives_none)
{
    assert_no_findings(judged("--stacks", "code even_profile"));
}

Test(code, an_idle_program_gives_none)
{
    assert_no_findings(judged("--stacks", "code idle"));
}
