/* conda-forge's PyTorch, unmodified, whose convolutions are oneDNN's. */
#include <stdlib.h>

#include "runtimes/common.h"

SUITE(pytorch);

/* oneDNN has tasks of the same names for creating its primitives. */
#define EXECUTIONS "--domain dnnl::primitive::execute"

static const char *training(int steps)
{
    skip_under_sanitizers();
    const char *const prefix = getenv("PYTORCH_PREFIX");
    require(prefix && prefix[0], "conda-forge's pytorch-cpu; set PYTORCH_PREFIX");
    return text("%s/bin/python $SOURCE/tests/clients/pytorch.py %d", prefix, steps);
}

/* The lines that oneDNN printed for convolutions with this direction and this shape. */
static int64_t printed_count(const char *direction, const char *shape)
{
    return strtol(run_ok("grep -c ',exec,cpu,convolution,.*,%s,.*,%s,' verbose", direction, shape),
                  NULL, 10);
}

static const char *direction_in(const char *description)
{
    static const char *const directions[] = {"forward_training", "backward_data",
                                             "backward_weights"};
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        if (strstr(description, directions[i]))
            return directions[i];
    cr_assert_fail("no direction in %s", description);
    return NULL;
}

Test(pytorch, shapes_are_ranked_with_the_counts_that_onednn_prints)
{
    json_t *const convolution =
        row(report(EXECUTIONS " --by text -- sh -c 'ONEDNN_VERBOSE=1 %s >verbose'", training(10)),
            "convolution");
    /* Three shapes go in three directions, but the pictures need no gradient. */
    assert_is(length(convolution, "groups"), 8);
    for (size_t i = 0; i < length(convolution, "groups"); i++) {
        json_t *const group = element(convolution, "groups", i);
        const char *const description = string(group, "value"),
                          *shape = strstr(description, "mb8_");
        cr_assert_not_null(shape, "no shape in %s", description);
        shape = text("%.*s", (int)strcspn(shape, ", "), shape);
        assert_is(number(group, "count"), printed_count(direction_in(description), shape));
    }
    assert_is(number(convolution, "count"), printed_count(".*", ".*"));
    assert_has(string(element(convolution, "groups", 0), "value"), "kh7");
}

Test(pytorch, stacks_show_a_generated_kernel_under_convolution)
{
    json_t *const convolution =
        row(report(EXECUTIONS " --stacks -- %s", training(30)), "convolution");
    int64_t kernel_ns = 0;
    for (size_t i = 0; i < length(convolution, "stacks"); i++) {
        json_t *const stack = element(convolution, "stacks", i);
        json_t *const innermost = element(stack, "frames", length(stack, "frames") - 1);
        if (strncmp(json_string_value(innermost), "jit_", strlen("jit_")) == 0)
            kernel_ns += number(stack, "ns");
    }
    cr_assert_gt(kernel_ns, number(convolution, "cpu_ns") / 4);
}
