#include "model/query/comparison.h"

#include <math.h>

enum { LEAST_BEYOND_PERCENTILE = 5 };

void comparison_add(struct comparison *comparison, enum side side, const struct path *path,
                    const struct observation *observation)
{
    if (!scope_has_path(&comparison->scope, path->task))
        return;
    struct compared *const row = MAP_GET(struct compared, &comparison->by_path, path);
    row->path = path;
    /* Most rows have one run, and there may be very many rows. */
    row->runs[side].items =
        xresize(row->runs[side].items, ++row->runs[side].capacity, sizeof *observation);
    vec_push(&row->runs[side], *observation);
}

void comparison_add_run(struct comparison *comparison, enum side side, double elapsed_ns)
{
    vec_push(&comparison->elapsed_ns[side], elapsed_ns);
}

void comparison_add_problem(struct comparison *comparison, const char *name, const char *message)
{
    vec_push(&comparison->problems, xprintf("%s: %s", name, message ? message : "it is not whole"));
}

void comparison_add_window(struct comparison *comparison, enum side side, const char *name,
                           const struct window *window)
{
    struct table table;
    table_build(&table, window, &(struct scope){0},
                &(struct table_options){SHAPE_TREE, .split = split_all_by(comparison->by)});
    VEC_EACH (row, &table.rows) {
        const struct observation observation = observation_of_row(comparison->metric, *row);
        comparison_add(comparison, side, catalog_adopt(&comparison->catalog, (*row)->path),
                       &observation);
    }
    comparison_add_run(comparison, side, (double)table.window_ns);
    VEC_EACH (problem, &window->session->problems)
        comparison_add_problem(comparison, name, problem->message);
    table_free(&table);
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

struct spread {
    double median, range;
};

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

static double typical_chance(const struct compared *row, enum side side,
                             const struct column *metric, bool upwards)
{
    values chances = {0};
    VEC_EACH (run, &row->runs[side])
        add_value(&chances, observation_chance(run, metric, upwards));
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
    const double rounding =
        observation_share_of(metric) > 0 ? 2 * PERCENTILE_ERROR * row->median[SIDE_OLD] : 0;
    return fmax(spread_of(row, SIDE_OLD, value_of).range, chance + rounding);
}

/* Repeated runs add up, so a task that runs once can be judged. A percentile is each run's own. */
static bool has_enough(const struct comparison *comparison, const struct compared *row,
                       enum side side)
{
    const double share = observation_share_of(comparison->metric);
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

/* The rows of one OpenMP region that only one side has. */
struct team_rows {
    struct compared *rows[SIDES];
    size_t count;
};

/* A region's name holds the size of its team, so a change of that size would otherwise hide it. */
static void match_across_team_sizes(struct comparison *comparison)
{
    struct map regions = {0};
    MAP_EACH (struct compared, row, &comparison->by_path) {
        const char *const name = row->path->key.name, *const marker = strstr(name, "$omp$");
        const char *const place = marker ? strchr(marker, '@') : NULL;
        if (!place || row->path->key.kind != KIND_FRAME ||
            (row->runs[SIDE_OLD].count && row->runs[SIDE_NEW].count))
            continue;
        char *const key =
            xprintf("%.*s%s", (int)(marker + strcspn(marker, ":@") - name), name, place);
        struct team_rows *const team = map_get(&regions, key, strlen(key), sizeof *team);
        team->rows[row->runs[SIDE_NEW].count ? SIDE_NEW : SIDE_OLD] = row;
        team->count++;
        free(key);
    }
    MAP_EACH (struct team_rows, team, &regions) {
        if (team->count != SIDES || !team->rows[SIDE_OLD] || !team->rows[SIDE_NEW])
            continue;
        team->rows[SIDE_NEW]->runs[SIDE_OLD] = team->rows[SIDE_OLD]->runs[SIDE_OLD];
        map_remove(&comparison->by_path, team->rows[SIDE_OLD]);
    }
    map_free(&regions);
}

/* The same work in more pieces makes each piece faster, which a figure for each instance hides. */
static char *describe_counts(const struct comparison *comparison)
{
    const double noticeable = 1.5;
    const struct compared *worst = NULL;
    double worst_times = 0;
    size_t differing = 0;
    VEC_EACH (each, &comparison->rows) {
        const double *const count = (*each)->count;
        const double times =
            fmax(count[SIDE_OLD], count[SIDE_NEW]) / fmin(count[SIDE_OLD], count[SIDE_NEW]);
        if ((*each)->verdict > VERDICT_SAME || !(times >= noticeable))
            continue;
        differing++;
        if (times > worst_times)
            worst = *each, worst_times = times;
    }
    if (!worst || !comparison->metric->needs_count)
        return NULL;
    return xprintf("The counts of %zu row%s differ, up to %.1f times for %s (%.0f, then %.0f). If "
                   "the work is divided differently, as among more threads, "
                   "the %s of one instance does not say which run is faster; compare the elapsed "
                   "times, or --metric total.",
                   differing, plural(differing), worst_times, worst->path->key.name,
                   worst->count[SIDE_OLD], worst->count[SIDE_NEW], comparison->metric->key);
}

void comparison_judge(struct comparison *comparison)
{
    match_across_team_sizes(comparison);
    MAP_EACH (struct compared, row, &comparison->by_path) {
        row->verdict = judge(comparison, row);
        vec_push(&comparison->rows, row);
    }
    vec_sort(&comparison->rows, worst_first);
    comparison->counts_differ = describe_counts(comparison);
    for (enum side side = 0; side < SIDES; side++) {
        values known = {0};
        VEC_EACH (elapsed_ns, &comparison->elapsed_ns[side])
            add_value(&known, *elapsed_ns);
        comparison->median_elapsed_ns[side] = spread_of_values(&known).median;
    }
}

size_t comparison_count(const struct comparison *comparison, enum verdict first, enum verdict last)
{
    size_t count = 0;
    VEC_EACH (row, &comparison->rows)
        count += (*row)->verdict >= first && (*row)->verdict <= last;
    return count;
}

bool comparison_has_values(const struct comparison *comparison)
{
    VEC_EACH (row, &comparison->rows)
        if (!isnan((*row)->median[SIDE_OLD]) && !isnan((*row)->median[SIDE_NEW]))
            return true;
    return false;
}

void comparison_free(struct comparison *comparison)
{
    MAP_EACH (struct compared, row, &comparison->by_path)
        for (enum side side = 0; side < SIDES; side++)
            vec_free(&row->runs[side]);
    map_free(&comparison->by_path);
    vec_free(&comparison->rows);
    for (enum side side = 0; side < SIDES; side++)
        vec_free(&comparison->elapsed_ns[side]);
    strings_free(&comparison->problems);
    free(comparison->counts_differ);
    catalog_free(&comparison->catalog);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"regressed", "higher", "lower",   "same",
                                        "too_few",   "new",    "vanished"};
    return names[verdict];
}
