/* Causes in the code itself are named, and programs with nothing wrong give no finding. */
#include "findings/support.h"

SUITE(code);

Test(code, a_hot_function_is_named_with_its_line)
{
    json_t *const finding =
        assert_cause(judged("--stacks", "code hot_function"),
                     "hot_code: compress runs *% of its time in find_matches, most at code.c:6");
    assert_is(length(finding, "path"), 2);
    assert_between(number(finding, "ns") / 1000000, 800, 1500);
}
