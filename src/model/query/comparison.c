#include "model/query/comparison.h"

#include <math.h>

enum { STANDARD_ERRORS = 3, LEAST_BEYOND_PERCENTILE = 5 };

static double figure_of(const struct column *column, const struct row *row)
{
    return column_has_value(column, row) ? (double)column->amount(row) : NAN;
}

struct observation observation_of_row(const struct column *metric, const struct row *row)
{
#define FIGURE(key) figure_of(column_with_key(key), row)
    return (struct observation){figure_of(metric, row), FIGURE("count"), FIGURE("mean"),
                                FIGURE("min"),          FIGURE("p50"),   FIGURE("p90"),
                                FIGURE("p99"),          FIGURE("p999"),  FIGURE("max")};
}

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

struct spread {
    double median, range;
};

typedef VEC(double) values;

static void add_value(values *list, double value)
{
    if (!isnan(value))
        vec_push(list, value);
}

/* Frees the list. */
static struct spread spread_of_values(values *list)
{
    struct spread spread = {NAN, 0};
    vec_sort(list, ascending);
    if (list->count)
        spread =
            (struct spread){(list->items[(list->count - 1) / 2] + list->items[list->count / 2]) / 2,
                            *vec_last(list) - list->items[0]};
    vec_free(list);
    return spread;
}

static struct spread spread_of(const struct compared *row, enum side side,
                               double (*figure)(const struct observation *))
{
    values list = {0};
    VEC_EACH (run, &row->runs[side])
        add_value(&list, figure(run));
    return spread_of_values(&list);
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

/* The key "p99" is the share 0.99. Zero for a metric that is no percentile. */
static double share_of(const struct column *metric)
{
    return metric->from_histogram ? strtod(format_word("0.%s", metric->key + 1).text, NULL) : 0;
}

/* Any percentile, on straight lines between those that a report keeps. */
static double percentile_of(const struct observation *run, double share)
{
    const double points[][2] = {{0, run->min_ns},    {0.5, run->p50_ns},    {0.9, run->p90_ns},
                                {0.99, run->p99_ns}, {0.999, run->p999_ns}, {1, run->max_ns}};
    size_t next = 1;
    share = CLAMP(share, 0, 1);
    while (points[next][0] < share)
        next++;
    const double *const low = points[next - 1], *const high = points[next];
    return low[1] + (high[1] - low[1]) * (share - low[0]) / (high[0] - low[0]);
}

/* How far chance alone could move a run's figure, up or down. */
static double chance_of(const struct observation *run, const struct column *metric, bool upwards)
{
    const double share = share_of(metric);
    if (share > 0) {
        /* How many instances fall below a percentile is binomial, whatever their distribution. */
        const double shift = STANDARD_ERRORS * sqrt(share * (1 - share) / run->count);
        return fabs(percentile_of(run, upwards ? share + shift : share - shift) - run->value);
    }
    if (metric->unit != UNIT_NS)
        return 0;
    const double spread = STANDARD_ERRORS * deviation_of(run);
    if (metric->estimated_in_windows)
        return spread;
    return metric->needs_count ? spread / sqrt(run->count) : spread * sqrt(run->count);
}

static double typical_chance(const struct compared *row, enum side side,
                             const struct column *metric, bool upwards)
{
    values chances = {0};
    VEC_EACH (run, &row->runs[side])
        add_value(&chances, chance_of(run, metric, upwards));
    return fmax(spread_of_values(&chances).median, 0);
}

static double noise_of(const struct comparison *comparison, const struct compared *row)
{
    const struct column *const metric = comparison->metric;
    const bool grew = row->median[SIDE_NEW] > row->median[SIDE_OLD];

    /* One slow instance is what a maximum is there to catch, so it must not excuse itself. */
    const double of_new =
        metric->estimated_in_windows ? 0 : typical_chance(row, SIDE_NEW, metric, !grew);
    const double chance = hypot(typical_chance(row, SIDE_OLD, metric, grew), of_new);
    /* Either side's percentile may be off, in opposite directions. */
    const double rounding = share_of(metric) > 0 ? 2 * PERCENTILE_ERROR * row->median[SIDE_OLD] : 0;
    return fmax(spread_of(row, SIDE_OLD, value_of).range, chance + rounding);
}

/* Repeated runs add up, so a task that runs once can be judged. A percentile is each run's own. */
static bool has_enough(const struct comparison *comparison, const struct compared *row,
                       enum side side)
{
    const double share = share_of(comparison->metric);
    return row->count[side] * (double)row->runs[side].count >= comparison->min_count &&
           (share == 0 || row->count[side] >= round(LEAST_BEYOND_PERCENTILE / (1 - share)));
}

static enum verdict judge(const struct comparison *comparison, struct compared *row)
{
    for (enum side side = 0; side < SIDES; side++) {
        row->median[side] = spread_of(row, side, value_of).median;
        row->count[side] = spread_of(row, side, count_of).median;
    }
    const double growth = row->median[SIDE_NEW] - row->median[SIDE_OLD];
    row->change_percent = growth == 0 ? 0 : 100 * growth / row->median[SIDE_OLD];

    if (!row->runs[SIDE_OLD].count || !row->runs[SIDE_NEW].count)
        return row->runs[SIDE_NEW].count ? VERDICT_NEW : VERDICT_VANISHED;
    if (isnan(growth) || !has_enough(comparison, row, SIDE_OLD) ||
        !has_enough(comparison, row, SIDE_NEW))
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
    const struct compared *const a = *(struct compared *const *)left;
    const struct compared *const b = *(struct compared *const *)right;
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
    catalog_free(&comparison->catalog);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"regressed", "higher", "lower",   "same",
                                        "too_few",   "new",    "vanished"};
    return names[verdict];
}
