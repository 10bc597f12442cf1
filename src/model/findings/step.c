#include "model/findings/step.h"

#include "util/units.h"

enum { MIN_POINTS_BEFORE = 2, MIN_POINTS_AFTER = 3, MIN_INSTANCES = 8 };
#define MIN_BEFORE_NS (1500 * NS_PER_MS)
#define ENOUGH_BEFORE_NS (10000 * NS_PER_MS)
#define MIN_AFTER_NS (2500 * NS_PER_MS)
static const double min_ratio = 1.5;

size_t step_locate(const point_list *points, double level_ns)
{
    size_t at = points->count;
    long lead = 0, best_lead = 0;
    for (size_t i = points->count; i-- > 0;) {
        lead += point_level_ns(&points->items[i]) > level_ns ? 1 : -1;
        if (lead > best_lead) {
            best_lead = lead;
            at = i;
        }
    }
    return at;
}

struct level_spread {
    double low_ns, median_ns, high_ns; /* the quartiles */
    uint64_t instance_count;
};

static struct level_spread spread_of(const point_list *points, size_t first, size_t end)
{
    VEC(double) levels = {0};
    uint64_t count = 0;
    for (size_t i = first; i < end; i++) {
        vec_push(&levels, point_level_ns(&points->items[i]));
        count = amount_add(count, points->items[i].totals.count);
    }
    if (!levels.count)
        return (struct level_spread){0};
    vec_sort_by(level, &levels, *level);
    const size_t last = levels.count - 1, quarter = levels.count / 4;
    const struct level_spread spread = {levels.items[quarter], levels.items[last / 2],
                                        levels.items[last - quarter], count};
    vec_free(&levels);
    return spread;
}

/* How much higher the second half is than the first. */
static double drift_of(const point_list *points, size_t first, size_t end)
{
    const size_t middle = (first + end) / 2;
    return spread_of(points, middle, end).median_ns - spread_of(points, first, middle).median_ns;
}

/* The step came during one of the two points around it, so those may lie between the levels. */
static bool is_step(const point_list *points, size_t at, struct step *step)
{
    const struct series_point *const items = points->items;
    if (at < MIN_POINTS_BEFORE || points->count - at < MIN_POINTS_AFTER ||
        items[at - 1].to_ns - items->from_ns < MIN_BEFORE_NS ||
        vec_last(points)->to_ns - items[at].from_ns < MIN_AFTER_NS)
        return false;
    size_t first = at - MIN_POINTS_BEFORE;
    while (first && (at - first < MIN_INSTANCES ||
                     items[at].from_ns - items[first].from_ns < ENOUGH_BEFORE_NS))
        first--;
    const size_t end = at - (at - first > MIN_POINTS_BEFORE);
    const struct level_spread before = spread_of(points, first, end);
    const struct level_spread after = spread_of(points, at + 1, points->count);
    const double rise_ns = after.median_ns - before.median_ns;
    const double drift_ns =
        MAX(drift_of(points, first, end), 0) + MAX(drift_of(points, at + 1, points->count), 0);
    *step = (struct step){first, at, before.median_ns, after.median_ns};
    return MIN(before.instance_count, after.instance_count) >= MIN_INSTANCES &&
           after.median_ns >= min_ratio * before.median_ns &&
           after.low_ns - before.high_ns >= rise_ns / 2 && drift_ns < rise_ns / 3;
}

/* The present level is the least of the last points, so that it falls as soon as a spike ends. */
bool step_find(const point_list *points, struct step *step)
{
    if (points->count < MIN_POINTS_BEFORE + MIN_POINTS_AFTER)
        return false;
    const double now_ns = spread_of(points, points->count - 2, points->count).low_ns;
    return (is_step(points, step_locate(points, now_ns / 2), step) ||
            is_step(points, step_locate(points, now_ns / 1.25), step)) &&
           now_ns > (step->before_ns + step->after_ns) / 2;
}
