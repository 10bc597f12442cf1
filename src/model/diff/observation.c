#include "model/diff/observation.h"

#include <math.h>

enum { STANDARD_ERRORS = 3 };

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

double observation_share_of(const struct column *metric)
{
    return metric->from_histogram ? strtod(format_short("0.%s", metric->key + 1).text, NULL) : 0;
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

double observation_margin(const struct observation *run, const struct column *metric, bool upwards)
{
    const double share = observation_share_of(metric);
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
