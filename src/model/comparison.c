#include "model/comparison.h"

#include <math.h>

enum { STANDARD_ERRORS = 3, LEAST_BEYOND_PERCENTILE = 5 };

void comparison_add(struct comparison *comparison, enum side side, const struct path *path,
                    const struct observation *observation)
{
    struct compared *const row = MAP_GET(struct compared, &comparison->by_path, path);
    row->path = path;
    vec_push(&row->runs[side], *observation);
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

struct summary {
    double median, range;
};

static struct summary summarize(const struct compared *row, enum side side,
                                double (*figure)(const struct observation *))
{
    VEC(double) values = {0};
    VEC_EACH (run, &row->runs[side])
        if (!isnan(figure(run)))
            vec_push(&values, figure(run));
    vec_sort(&values, ascending);

    struct summary summary = {NAN, 0};
    if (values.count)
        summary = (struct summary){
            (values.items[(values.count - 1) / 2] + values.items[values.count / 2]) / 2,
            *vec_last(&values) - values.items[0]};
    vec_free(&values);
    return summary;
}

static double value_of(const struct observation *run)
{
    return run->value;
}

static double count_of(const struct observation *run)
{
    return run->count;
}

/* The standard deviation of one instance, from the percentiles that a report keeps. */
static double deviation_of(const struct observation *run)
{
    const double points[][2] = {{0.5, run->p50_ns},
                                {0.4, run->p90_ns},
                                {0.09, run->p99_ns},
                                {0.009, run->p999_ns},
                                {1 / MAX(run->count, 1), run->max_ns}};
    double variance = 0;
    for (size_t i = 0; i < LENGTH(points); i++)
        variance += points[i][0] * pow(points[i][1] - run->mean_ns, 2);
    return sqrt(variance);
}

static double noise_of(const struct comparison *comparison, const struct compared *row)
{
    const struct column *const metric = comparison->metric;
    const double between_runs = summarize(row, SIDE_OLD, value_of).range;

    /* Either side's percentile may be off, in opposite directions. */
    if (metric->from_histogram)
        return fmax(between_runs, 2 * PERCENTILE_ERROR * row->median[SIDE_OLD]);
    if (metric->unit != UNIT_NS)
        return between_runs;

    const double deviation = summarize(row, SIDE_OLD, deviation_of).median;
    if (metric->estimated_in_windows)
        return fmax(between_runs, STANDARD_ERRORS * deviation);
    const double of_mean = deviation * sqrt(1 / row->count[SIDE_OLD] + 1 / row->count[SIDE_NEW]);
    return fmax(between_runs,
                STANDARD_ERRORS * of_mean * (metric->needs_count ? 1 : row->count[SIDE_OLD]));
}

static double least_count(const struct comparison *comparison)
{
    /* The key "p99" is the share 0.99. */
    const struct column *const metric = comparison->metric;
    const double share =
        metric->from_histogram ? strtod(format_word("0.%s", metric->key + 1).text, NULL) : 0;
    return fmax(comparison->min_count, share ? round(LEAST_BEYOND_PERCENTILE / (1 - share)) : 0);
}

static enum verdict judge(const struct comparison *comparison, struct compared *row)
{
    for (enum side side = 0; side < SIDES; side++) {
        row->median[side] = summarize(row, side, value_of).median;
        row->count[side] = summarize(row, side, count_of).median;
    }
    const double growth = row->median[SIDE_NEW] - row->median[SIDE_OLD];
    row->change_percent = growth == 0 ? 0 : 100 * growth / row->median[SIDE_OLD];

    if (!row->runs[SIDE_OLD].count || !row->runs[SIDE_NEW].count)
        return row->runs[SIDE_NEW].count ? VERDICT_NEW : VERDICT_VANISHED;
    if (isnan(growth) || fmin(row->count[SIDE_OLD], row->count[SIDE_NEW]) < least_count(comparison))
        return VERDICT_TOO_FEW;
    row->noise = noise_of(comparison, row);
    if (fabs(growth) <= row->noise)
        return VERDICT_SAME;
    if (growth < 0)
        return VERDICT_LOWER;
    const bool is_gated = comparison->threshold_percent >= 0;
    return is_gated && row->change_percent > comparison->threshold_percent ? VERDICT_REGRESSED
                                                                           : VERDICT_HIGHER;
}

static int worst_first(const void *left, const void *right)
{
    const struct compared *const a = *(struct compared *const *)left, *const b = *(
                                                                          struct compared *const *)
                                                                                     right;
    if (a->verdict != b->verdict)
        return COMPARE(a->verdict, b->verdict);
    const int order = COMPARE(fmax(fabs(b->change_percent), 0), fmax(fabs(a->change_percent), 0));
    return order ? order : COMPARE(a->path->id, b->path->id);
}

void comparison_judge(struct comparison *comparison)
{
    MAP_EACH (struct compared, row, &comparison->by_path) {
        row->verdict = judge(comparison, row);
        vec_push(&comparison->rows, row);
    }
    vec_sort(&comparison->rows, worst_first);
}

size_t comparison_count(const struct comparison *comparison, enum verdict first, enum verdict last)
{
    size_t count = 0;
    VEC_EACH (row, &comparison->rows)
        count += (*row)->verdict >= first && (*row)->verdict <= last;
    return count;
}

void comparison_free(struct comparison *comparison)
{
    MAP_EACH (struct compared, row, &comparison->by_path)
        for (enum side side = 0; side < SIDES; side++)
            vec_free(&row->runs[side]);
    map_free(&comparison->by_path);
    vec_free(&comparison->rows);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"regressed", "higher", "lower",   "same",
                                        "too_few",   "new",    "vanished"};
    return names[verdict];
}
