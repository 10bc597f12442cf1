#include "model/data/overview.h"

static void latency_add(struct latency *sum, const struct latency *more)
{
    sum->count = amount_add(sum->count, more->count);
    sum->sum_ns = amount_add(sum->sum_ns, more->sum_ns);
    if (more->till_ns && (!sum->till_ns || more->max_ns > sum->max_ns)) {
        sum->max_ns = more->max_ns;
        sum->from_ns = more->from_ns;
        sum->till_ns = more->till_ns;
    }
}

/* When there are too many, a busier task takes the place of the least busy. Null if it does not. */
static struct latency_series *series_of(struct overview *overview, const struct path *flat,
                                        uint64_t sum_ns)
{
    struct latency_series *least = overview->series.items;
    VEC_EACH (series, &overview->series) {
        if (series->path == flat)
            return series;
        least = series->whole.sum_ns < least->whole.sum_ns ? series : least;
    }
    if (overview->series.count < OVERVIEW_MOST_SERIES)
        least = vec_push(&overview->series, (struct latency_series){0});
    else if (least->whole.sum_ns >= sum_ns)
        return NULL;
    free(least->bins);
    *least = (struct latency_series){flat, .bins = xzalloc(OVERVIEW_BINS, sizeof *least->bins)};
    return least;
}

static size_t bin_of(const struct overview *overview, int64_t time_ns)
{
    const double share = (double)(time_ns - overview->first_ns) /
                         (double)MAX(overview->last_ns - overview->first_ns, 1);
    return (size_t)CLAMP(share * OVERVIEW_BINS, 0, OVERVIEW_BINS - 1);
}

void overview_add(struct overview *overview, const struct path *flat, struct latency latency)
{
    struct latency_series *const series = series_of(overview, flat, latency.sum_ns);
    if (!series)
        return;
    latency_add(&series->whole, &latency);

    const size_t first = bin_of(overview, latency.from_ns);
    const size_t end =
        latency.till_ns >= overview->last_ns ? OVERVIEW_BINS : bin_of(overview, latency.till_ns);
    const size_t count = end > first ? end - first : 1;
    for (size_t i = 0; i < count; i++) {
        struct latency part = latency;
        part.count = latency.count / count + (i < latency.count % count);
        part.sum_ns =
            (uint64_t)((double)latency.sum_ns * (double)part.count / (double)MAX(latency.count, 1));
        latency_add(&series->bins[first + i], &part);
    }
}

static int busiest_first(const void *a, const void *b)
{
    return COMPARE(((const struct latency_series *)b)->whole.sum_ns,
                   ((const struct latency_series *)a)->whole.sum_ns);
}

void overview_finish(struct overview *overview)
{
    vec_sort(&overview->series, busiest_first);
}

struct latency overview_cell(const struct latency_series *series, int cell, int width)
{
    const int first = cell * OVERVIEW_BINS / width;
    const int end = MAX((cell + 1) * OVERVIEW_BINS / width, first + 1);
    struct latency sum = {0};
    for (int bin = first; bin < end; bin++)
        latency_add(&sum, &series->bins[bin]);
    return sum;
}

void overview_free(struct overview *overview)
{
    VEC_EACH (series, &overview->series)
        free(series->bins);
    vec_free(&overview->series);
    triggers_free(&overview->triggers);
}
