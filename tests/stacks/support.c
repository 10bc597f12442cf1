#include "stacks/support.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "support/outputs.h"

void build(const char *name, const char *flags)
{
    if (!*flags)
        run_ok("cp \"$BUILD\"/tests/stacks/%s .", name);
    else
        run_ok("cc -g -O2 -fno-optimize-sibling-calls %s -o %s " PROGRAMS "%s.c" WITH_ITT, flags,
               name, name);
}

const char *joined(json_t *functions)
{
    const char *names = ";";
    for (size_t i = 0; i < json_array_size(functions); i++)
        names = text("%s%s;", names, json_string_value(json_array_get(functions, i)));
    return names;
}

int64_t stack_ms(json_t *row, const char *state, const char *glob)
{
    int64_t ns = 0;
    for (size_t i = 0; i < length(row, "stacks"); i++) {
        json_t *const stack = element(row, "stacks", i);
        if ((!state || strcmp(string(stack, "state"), state) == 0) &&
            fnmatch(glob, joined(json_object_get(stack, "frames")), 0) == 0)
            ns += number(stack, "ns");
    }
    return ns / 1000000;
}

void assert_mostly(json_t *row, const char *state, const char *glob)
{
    char *const stacks = json_dumps(json_object_get(row, "stacks"), JSON_ENCODE_ANY);
    keep_until_teardown(stacks, free);
    const int64_t ms = stack_ms(row, state, glob);
    /* On a busy machine, interrupts take time in any task. */
    const int64_t all_ms = stack_ms(row, state, "*") - stack_ms(row, state, ";\\[in the kernel];");
    cr_assert(ms >= 150 && ms * 10 >= all_ms * 9, "%s %s for %d ms in %s", state, glob, (int)ms,
              stacks);
}

const char *problem_of(json_t *document, const char *code)
{
    return count_matching(document, "warnings", "code", code)
               ? string(the_one(document, "warnings", "code", code), "message")
               : "";
}
