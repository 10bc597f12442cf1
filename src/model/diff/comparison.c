#include "model/diff/comparison.h"

#include <math.h>

#include "model/query/hangs.h"
#include "model/rules/completeness.h"

/* A percentile is judged only with so many instances above it. Noise is so many standard errors. */
enum { MIN_BEYOND_PERCENTILE = 5, STANDARD_ERRORS = 3 };

typedef VEC(double) values;

void comparison_add(struct comparison *comparison, enum side side, const struct path *path,
                    const struct observation *observation)
{
    runs_add_row(&comparison->runs, side, path, observation->count, observation->max_ns);
    if (!scope_has_path(&comparison->scope, path->task))
        return;
    struct compared_row *const row = MAP_GET(struct compared_row, &comparison->by_path, path);
    row->path = path;
    /* Most rows have one run, and there may be very many rows. */
    row->runs[side].items =
        xresize(row->runs[side].items, ++row->runs[side].capacity, sizeof *observation);
    vec_push(&row->runs[side], *observation);
}

/* Frees the message. If that is null, there is nothing to warn of. */
static void warn(struct comparison *comparison, const char *code, enum gate gate,
                 const struct run *run, char *message)
{
    if (message)
        vec_push(&comparison->warnings,
                 (struct diff_warning){
                     code, gate, run ? xprintf("%s: %s", run->name, message) : xstrcopy(message)});
    free(message);
}

void comparison_add_loss(struct comparison *comparison, const struct run *run, const char *code,
                         const char *message)
{
    if (!completeness_is_loss(code, (struct result_parts){.groups_by = comparison->by}))
        return;
    comparison->is_incomplete = true;
    warn(comparison, "incomplete_run",
         loss_of_code(code) == LOSS_OTHER ? GATE_PASSES : GATE_CANNOT_TELL, run, xstrcopy(message));
}

static void add_process(struct comparison *comparison, struct run *run, const struct window *window,
                        const struct process *process)
{
    const struct snapshot *const snapshot = process_at(process, window->period.to_ns);
    const struct identity *const identity = &process->identity;
    struct run_process *const added = vec_push(
        &run->processes,
        (struct run_process){identity->pid, identity->ppid, snapshot->state,
                             .elapsed_ns = (double)(snapshot->until_ns - identity->begin_ns)});
    open_task_list open = scope_list_open(window, &(struct scope){0}, process);
    VEC_EACH (task, &open)
        vec_push(&added->open,
                 (struct run_task){catalog_adopt(&comparison->catalog, (*task)->path)->flat,
                                   (double)(*task)->age_ns / (double)(*task)->count,
                                   (*task)->usual_ns != 0});
    vec_free(&open);

    thread_rows cycles = deadlock_find_cycles(process_last_threads(process, snapshot));
    run->has_deadlock |= cycles.count > 0;
    vec_free(&cycles);
}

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

void comparison_add_window(struct comparison *comparison, enum side side, const char *name,
                           const struct window *window)
{
    struct run *const run = runs_add(&comparison->runs, side, name);
    struct table table;
    table_build(&table, window, &(struct scope){0},
                &(struct table_options){SHAPE_TREE, .split = split_all_by(comparison->by)});
    VEC_EACH (row, &table.rows) {
        const struct observation observation = observation_of_row(comparison->metric, *row);
        comparison_add(comparison, side, catalog_adopt(&comparison->catalog, (*row)->path),
                       &observation);
    }
    run->elapsed_ns = (double)table.window_ns;
    table_free(&table);

    VEC_EACH (process, &window->session->processes)
        if (process_is_in(*process, window->period))
            add_process(comparison, run, window, *process);
    loss_reasons losses = completeness_losses(window, &(struct scope){0},
                                              (struct result_parts){.groups_by = comparison->by});
    VEC_EACH (loss, &losses)
        comparison_add_loss(comparison, run, loss->code, loss->message);
    loss_reasons_free(&losses);
}

static void add_value(values *list, double value)
{
    if (!isnan(value))
        vec_push(list, value);
}

/* NAN if the list is empty. Frees the list. */
static double take_median(values *list)
{
    vec_sort_by(value, list, *value);
    const size_t count = list->count;
    const double median = count ? (list->items[(count - 1) / 2] + list->items[count / 2]) / 2 : NAN;
    vec_free(list);
    return median;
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
static double quantile_of(const struct column *metric)
{
    return metric->from_histogram ? strtod(format_short("0.%s", metric->key + 1).text, NULL) : 0;
}

/* Any percentile, by linear interpolation between those that a report keeps. */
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

/* How far chance alone could have moved a figure in one direction, in the metric's unit. */
static double margin_of(const struct observation *run, const struct column *metric, bool upwards)
{
    const double share = quantile_of(metric);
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

static double typical_margin(const struct compared_row *row, enum side side,
                             const struct column *metric, bool upwards)
{
    values margins = {0};
    VEC_EACH (run, &row->runs[side])
        add_value(&margins, margin_of(run, metric, upwards));
    return fmax(take_median(&margins), 0);
}

static double noise_of(const struct comparison *comparison, const struct compared_row *row)
{
    const struct column *const metric = comparison->metric;
    const bool grew = row->median[SIDE_NEW] > row->median[SIDE_OLD];

    /* A maximum exists to catch one slow instance, so that instance must not widen the noise. */
    const double new_margin =
        metric->estimated_in_windows ? 0 : typical_margin(row, SIDE_NEW, metric, !grew);
    const double margin = hypot(typical_margin(row, SIDE_OLD, metric, grew), new_margin);
    /* Either side's percentile may be off, in opposite directions. */
    const double rounding =
        quantile_of(metric) > 0 ? 2 * PERCENTILE_ERROR * row->median[SIDE_OLD] : 0;
    double lowest = NAN, highest = NAN;
    VEC_EACH (run, &row->runs[SIDE_OLD]) {
        lowest = fmin(lowest, run->value);
        highest = fmax(highest, run->value);
    }
    return fmax(highest - lowest, margin + rounding);
}

/*
 * The counts of all runs add up towards `min_count`, so a task that runs once can be judged. A
 * percentile is computed in each run, so it needs enough instances in one run.
 */
static bool has_enough_instances(const struct comparison *comparison,
                                 const struct compared_row *row, enum side side)
{
    const double share = quantile_of(comparison->metric);
    return row->count[side] * (double)row->runs[side].count >= comparison->min_count &&
           (share == 0 || row->count[side] >= round(MIN_BEYOND_PERCENTILE / (1 - share)));
}

enum verdict comparison_judge_row(const struct comparison *comparison, struct compared_row *row)
{
    for (enum side side = 0; side < SIDES; side++) {
        values figures = {0}, counts = {0};
        VEC_EACH (run, &row->runs[side]) {
            add_value(&figures, run->value);
            add_value(&counts, run->count);
        }
        row->median[side] = take_median(&figures);
        row->count[side] = take_median(&counts);
    }
    const double growth = row->median[SIDE_NEW] - row->median[SIDE_OLD];
    row->change_percent = growth == 0 ? 0 : 100 * growth / row->median[SIDE_OLD];

    if (!row->runs[SIDE_OLD].count || !row->runs[SIDE_NEW].count)
        return row->runs[SIDE_NEW].count ? VERDICT_NEW : VERDICT_VANISHED;
    if (isnan(growth) || !has_enough_instances(comparison, row, SIDE_OLD) ||
        !has_enough_instances(comparison, row, SIDE_NEW))
        return VERDICT_TOO_FEW;
    row->noise = noise_of(comparison, row);
    if (fabs(growth) <= row->noise)
        return VERDICT_SAME;
    if (growth < 0)
        return VERDICT_LOWER;
    const bool has_threshold = comparison->threshold_percent >= 0;
    return has_threshold && row->change_percent > comparison->threshold_percent ? VERDICT_REGRESSED
                                                                                : VERDICT_HIGHER;
}

/* The rows of one OpenMP region that only one side has. */
struct team_rows {
    struct compared_row *rows[SIDES];
    size_t count;
};

/* Pairs up the rows of an OpenMP region whose name differs only in its team's number of threads. */
static void match_across_team_sizes(struct comparison *comparison)
{
    struct map regions = {0};
    MAP_EACH (struct compared_row, row, &comparison->by_path) {
        const char *const name = row->path->key.name, *const marker = strstr(name, "$omp$");
        const char *const location = marker ? strchr(marker, '@') : NULL;
        if (!location || row->path->key.kind != KIND_FRAME ||
            (row->runs[SIDE_OLD].count && row->runs[SIDE_NEW].count))
            continue;
        char *const key =
            xprintf("%.*s%s", (int)(marker + strcspn(marker, ":@") - name), name, location);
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

/* Warns if counts differ: the same work in more instances makes each faster, but not the run. */
static char *describe_counts(const struct comparison *comparison)
{
    const double noticeable_ratio = 1.5;
    const struct compared_row *worst = NULL;
    double worst_ratio = 0;
    size_t differing = 0;
    VEC_EACH (each, &comparison->rows) {
        const double *const count = (*each)->count;
        const double ratio =
            fmax(count[SIDE_OLD], count[SIDE_NEW]) / fmin(count[SIDE_OLD], count[SIDE_NEW]);
        if ((*each)->verdict > VERDICT_SAME || !(ratio >= noticeable_ratio))
            continue;
        differing++;
        worst = ratio > worst_ratio ? *each : worst;
        worst_ratio = fmax(worst_ratio, ratio);
    }
    if (!worst || !comparison->metric->needs_count)
        return NULL;
    return xprintf("The counts of %zu row%s differ, up to %.1f times for %s (%.0f, then %.0f). If "
                   "the work is divided differently, as among more threads, "
                   "the %s of one instance does not say which run is faster; compare the elapsed "
                   "times, or --metric total.",
                   differing, plural(differing), worst_ratio, worst->path->key.name,
                   worst->count[SIDE_OLD], worst->count[SIDE_NEW], comparison->metric->key);
}

static bool has_judged_ancestor(const struct comparison *comparison, const struct path *path)
{
    while ((path = path->key.parent)) {
        const struct compared_row *const row =
            MAP_FIND(struct compared_row, &comparison->by_path, path);
        if (row && row->verdict <= VERDICT_SAME)
            return true;
    }
    return false;
}

/*
 * A run that gave up early lacks its later tasks. A task may also have been renamed, which leaves a
 * new row, or removed from a parent, whose own figures are then judged.
 */
static char *describe_vanished(const struct comparison *comparison)
{
    const struct compared_row *gone = NULL;
    VEC_EACH (each, &comparison->rows) {
        const struct compared_row *const row = *each;
        if (path_is_facet(row->path))
            continue;
        if (row->verdict == VERDICT_NEW && row->count[SIDE_NEW] >= comparison->min_count)
            return NULL;
        if (!gone && row->verdict == VERDICT_VANISHED &&
            row->count[SIDE_OLD] >= comparison->min_count &&
            !has_judged_ancestor(comparison, row->path))
            gone = row;
    }
    return gone ? xprintf("%s ran %.0f times and now never does, and no task took its place. If "
                          "that is meant, leave it out with --task, or renew the old runs.",
                          gone->path->key.name, gone->count[SIDE_OLD])
                : NULL;
}

static void judge_runs(struct comparison *comparison, enum side side)
{
    const struct runs *const runs = &comparison->runs;
    values elapsed_ns = {0};
    VEC_EACH (run, &runs->of[side]) {
        add_value(&elapsed_ns, run->elapsed_ns);
        warn(comparison, "killed_run", GATE_CANNOT_TELL, run, runs_describe_kill(runs, run));
        if (side == SIDE_NEW)
            warn(comparison, "hung_run", GATE_REGRESSED, run,
                 runs_describe_hang(runs, run, &comparison->scope));
    }
    comparison->median_elapsed_ns[side] = take_median(&elapsed_ns);
}

void comparison_judge(struct comparison *comparison)
{
    match_across_team_sizes(comparison);
    MAP_EACH (struct compared_row, row, &comparison->by_path) {
        row->noise = NAN;
        row->verdict = comparison_judge_row(comparison, row);
        vec_push(&comparison->rows, row);
    }
    vec_sort_by(row, &comparison->rows, (*row)->verdict,
                DESCENDING(fmax(fabs((*row)->change_percent), 0)), (*row)->path->id);
    warn(comparison, "counts_differ", GATE_PASSES, NULL, describe_counts(comparison));
    warn(comparison, "vanished_task", GATE_CANNOT_TELL, NULL, describe_vanished(comparison));
    runs_note_old_open_tasks(&comparison->runs);
    for (enum side side = 0; side < SIDES; side++)
        judge_runs(comparison, side);

    if (comparison_count(comparison, VERDICT_REGRESSED, VERDICT_REGRESSED))
        comparison->gate = GATE_REGRESSED;
    VEC_EACH (warning, &comparison->warnings)
        comparison->gate = MAX(comparison->gate, warning->gate);
}

size_t comparison_count(const struct comparison *comparison, enum verdict first, enum verdict last)
{
    size_t count = 0;
    VEC_EACH (row, &comparison->rows)
        count += (*row)->verdict >= first && (*row)->verdict <= last;
    return count;
}

static bool has_metric_on_both_sides(const struct comparison *comparison)
{
    VEC_EACH (row, &comparison->rows)
        if (!isnan((*row)->median[SIDE_OLD]) && !isnan((*row)->median[SIDE_NEW]))
            return true;
    return false;
}

char *comparison_explain_failure(const struct comparison *comparison, char *const names[SIDES])
{
    if (!comparison_count(comparison, VERDICT_REGRESSED, VERDICT_TOO_FEW)) {
        const char *examples[SIDES] = {"no rows", "no rows"};
        VEC_EACH (row, &comparison->rows)
            if (!(*row)->path->key.parent)
                examples[(*row)->verdict == VERDICT_NEW ? SIDE_NEW : SIDE_OLD] =
                    (*row)->path->key.name;
        return xprintf("nothing to compare: the two sides have no row in common. Rows match by the "
                       "exact text of their domains and names; %s has %s, and %s has %s",
                       names[SIDE_OLD], examples[SIDE_OLD], names[SIDE_NEW], examples[SIDE_NEW]);
    }
    if (comparison->metric->is_known && !has_metric_on_both_sides(comparison))
        return xprintf("nothing to compare: no row has %s on both sides; runs from older "
                       "versions, or with ITT_TOP_CPU=0, lack it",
                       comparison->metric->field);
    if (comparison->threshold_percent < 0)
        return NULL;
    VEC_EACH (warning, &comparison->warnings)
        if (warning->gate == GATE_CANNOT_TELL)
            return xprintf("cannot rule out a regression: %s", warning->message);
    if (!comparison_count(comparison, VERDICT_REGRESSED, VERDICT_SAME))
        return xstrcopy("nothing to compare: every row has too few instances; run for longer, or "
                        "lower --min-count");
    return NULL;
}

void comparison_free(struct comparison *comparison)
{
    MAP_EACH (struct compared_row, row, &comparison->by_path)
        for (enum side side = 0; side < SIDES; side++)
            vec_free(&row->runs[side]);
    map_free(&comparison->by_path);
    vec_free(&comparison->rows);
    runs_free(&comparison->runs);
    VEC_EACH (warning, &comparison->warnings)
        free(warning->message);
    vec_free(&comparison->warnings);
    catalog_free(&comparison->catalog);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"regressed", "higher", "lower",   "same",
                                        "too_few",   "new",    "vanished"};
    return names[verdict];
}
