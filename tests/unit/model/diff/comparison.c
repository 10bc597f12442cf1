#include "model/diff/comparison.h"

#include "unit/model/fixture.h"

MODEL_SUITE(comparison);

static struct comparison comparison;

static void add(enum side side, const struct path *path, double count, double mean_ns,
                double p99_ns)
{
    comparison.metric = column_with_key("mean");
    comparison.min_count = 10;
    if (!comparison.runs.of[side].count)
        runs_add(&comparison.runs, side, "run");
    comparison_add(&comparison, side, path,
                   &(struct observation){mean_ns, count, mean_ns, mean_ns, mean_ns, mean_ns, p99_ns,
                                         p99_ns, p99_ns});
}

static enum verdict verdict_of(const struct path *path)
{
    return MAP_FIND(struct compared_row, &comparison.by_path, path)->verdict;
}

Test(comparison, a_change_must_pass_both_the_noise_and_the_threshold)
{
    static const struct {
        double count, new_ns, p99_ns;
        enum verdict verdict;
    } cases[] = {{100, 1200, 1200, VERDICT_REGRESSED},
                 {100, 1050, 1050, VERDICT_HIGHER},
                 {100, 500, 500, VERDICT_LOWER},
                 {100, 1200, 90000, VERDICT_SAME},
                 {9, 5000, 5000, VERDICT_TOO_FEW}};
    comparison.threshold_percent = 10;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        add(SIDE_OLD, path_named(NULL, text("%zu", i)), cases[i].count, 1000, 1000);
        add(SIDE_NEW, path_named(NULL, text("%zu", i)), cases[i].count, cases[i].new_ns,
            cases[i].p99_ns);
    }
    comparison_judge(&comparison);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_is(verdict_of(path_named(NULL, text("%zu", i))), cases[i].verdict);
    assert_is(comparison.warnings.count, 0);
    comparison_free(&comparison);
}

static const struct path *region(const char *function, int team)
{
    const char *const name = text("%s$omp$parallel:%d@a.c:1:2", function, team);
    return path_of(NULL, KIND_FRAME, name, name);
}

Test(comparison, an_openmp_region_matches_across_team_sizes_unless_that_is_ambiguous)
{
    add(SIDE_OLD, region("one", 2), 100, 1000, 1000);
    add(SIDE_NEW, region("one", 8), 100, 500, 500);
    add(SIDE_OLD, region("two", 2), 100, 1000, 1000);
    add(SIDE_NEW, region("two", 4), 100, 1000, 1000);
    add(SIDE_NEW, region("two", 8), 100, 1000, 1000);
    comparison_judge(&comparison);
    assert_is(comparison.rows.count, 4);
    assert_is(verdict_of(region("one", 8)), VERDICT_LOWER);
    assert_is(verdict_of(region("two", 2)), VERDICT_VANISHED);
    comparison_free(&comparison);
}
