/* Random programs measure themselves, and the report must agree. TRUTH_SEED chooses another. */
#include "integration/both.h"

SUITE(truth);

enum { MAX_ERROR_POINTS = 5 };

static double percent(int64_t part, int64_t whole)
{
    return 100.0 * (double)part / (double)whole;
}

static void assert_close(const char *path, const char *figure, double reported, double measured)
{
    cr_expect(reported - measured <= MAX_ERROR_POINTS && measured - reported <= MAX_ERROR_POINTS,
              "%s of %s is %.1f%%, but the program measured %.1f%%", figure, path, reported,
              measured);
}

static void check_tenants(json_t *reported, json_t *measured)
{
    assert_is(length(reported, "groups"), length(measured, "tenants"));
    for (size_t i = 0; i < length(reported, "groups"); i++) {
        json_t *const group = element(reported, "groups", i);
        const size_t tenant = strtoul(string(group, "value"), NULL, 10);
        assert_is(number(group, "count"), json_integer_value(element(measured, "tenants", tenant)));
    }
}

static void check_truth(const char *mode)
{
    const char *const seed = getenv("TRUTH_SEED");
    json_t *const truth = parse(run_ok(
        "itt-top report -f json --by tenant -o report -- truth %s %s", seed ? seed : "1", mode));
    json_t *const document = parse(run_ok("cat report"));
    assert_is(count_of(document, "fork"), number(truth, "forks"));
    assert_is(sum_of(document, NULL, "open_count"), 0);
    for (size_t i = 0; i < length(document, "processes"); i++)
        assert_no_warnings(element(document, "processes", i));

    int64_t reported_ns = 0, measured_ns = 0;
    for (size_t i = 0; i < length(truth, "rows"); i++) {
        json_t *const measured = element(truth, "rows", i);
        if (!strchr(string(measured, "path"), '/')) {
            measured_ns += number(measured, "total_ns");
            reported_ns += number(row(document, string(measured, "path")), "total_ns");
        }
    }
    for (size_t i = 0; i < length(truth, "rows"); i++) {
        json_t *const measured = element(truth, "rows", i);
        const char *const path = string(measured, "path");
        json_t *const reported = row(document, path);
        assert_is(number(reported, "count"), number(measured, "count"));
        check_tenants(reported, measured);
        assert_close(path, "the share", percent(number(reported, "total_ns"), reported_ns),
                     percent(number(measured, "total_ns"), measured_ns));

        static const char *const states[] = {"cpu_ns", "ready_ns", "blocked_ns"};
        for (size_t j = 0; j < COUNT_OF(states); j++)
            assert_close(path, states[j],
                         percent(number(reported, states[j]), number(reported, "total_ns")),
                         percent(number(measured, states[j]), number(measured, "total_ns")));
    }
}

Test(truth, alone)
{
    check_truth("alone");
}

Test(truth, with_a_rival_on_the_same_cpu)
{
    check_truth("rival");
}
