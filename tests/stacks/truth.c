/* Programs measure their own functions, and the samples must agree within their statistical error.
 */
#include <math.h>

#include "stacks/support.h"

SUITE(truth);

enum { HZ = 250, PERIOD_MS = 1000 / HZ };

/* Four standard deviations of a count of samples, and a few samples at the ends. */
static int64_t error_of(int64_t ms)
{
    return (int64_t)(4 * sqrt((double)ms * PERIOD_MS)) + 4L * PERIOD_MS;
}

static void check(int seed, const char *mode)
{
    build("measured", "");
    json_t *const work =
        row(parse(run_ok("%s itt-top report --stacks=%d -f json -- ./measured %d %s",
                         as_plain_user(), HZ, seed, mode)),
            "work");
    json_t *const measured = parse(run_ok("cat measured.json"));
    const int64_t total_ms = number(work, "total_ns") / 1000000;
    assert_between(stack_ms(work, NULL, "*"), total_ms - error_of(total_ms),
                   total_ms + error_of(total_ms));

    /* A wait for the CPU after a sleep is a part of that sleep's time. */
    const int64_t unseen_ms =
        stack_ms(work, NULL, ";\\[sleep not seen];") + stack_ms(work, "ready", ";\\[no stack];");
    for (size_t i = 0; i < length(measured, "functions"); i++) {
        json_t *const function = element(measured, "functions", i);
        const char *const name = string(function, "name"), *const glob = text("*;%s;*", name);
        const int64_t cpu_ms = number(function, "cpu_ms");
        const int64_t running_ms = stack_ms(work, "running", glob);
        const int64_t blocked_ms = stack_ms(work, "blocked", glob);
        const int64_t off_cpu_ms = number(function, "wall_ms") - cpu_ms;
        if (strncmp(name, "run", 3) == 0) {
            cr_expect(llabs(running_ms - cpu_ms) <= error_of(cpu_ms), "%s ran for %d ms, not %d",
                      name, (int)cpu_ms, (int)running_ms);
            cr_expect_eq(blocked_ms, 0, "%s", name);
            continue;
        }
        const int64_t seen_ms = blocked_ms + stack_ms(work, "ready", glob);
        const int64_t min_ms = strcmp(name, "sleep_long") == 0 ? off_cpu_ms / 2 : 0;
        cr_expect(blocked_ms <= off_cpu_ms + error_of(off_cpu_ms) &&
                      seen_ms >= min_ms - error_of(min_ms) &&
                      seen_ms + unseen_ms >= off_cpu_ms - error_of(off_cpu_ms),
                  "%s waited for %d ms, but has %d, and %d were not seen", name, (int)off_cpu_ms,
                  (int)seen_ms, (int)unseen_ms);
    }
}

Test(truth, alone)
{
    check(1, "alone");
}

Test(truth, beside_a_rival_for_the_cpu)
{
    check(2, "rival");
}
