/*
 * The rule `changed`: a task became slower in one step, and has stayed so. A task that only waits
 * longer for a CPU, or in a queue under more load, has not changed.
 */
#include "model/findings/excess.h"
#include "model/findings/rule.h"
#include "model/findings/step.h"

#define ADVICE "Look for what changed at that time: a deploy, a setting, or the size of the data."

/* A long history is read in strides, so that the cost does not grow with it. */
enum { MAX_POINTS = 100, MAX_COMPARED_POINTS = 10 };
/* A step is still reported for this long after it has left the window. */
#define LOOKBACK_NS (60000 * NS_PER_MS)

static struct unpacker changes_of(const struct process *process, const struct packed *packed,
                                  const struct packed_slice *slice)
{
    return unpacker_of_slice(&process->accumulator->unpacking, packed, slice);
}

static const struct packed *packed_at(const struct profile *profile, size_t index, bool by_thread)
{
    const struct interval *const interval = &profile->process->history.items[index];
    return by_thread || !scope_has_all_threads(&profile->scope) ? &interval->changes
                                                                : interval_summed(interval);
}

/* `series` has a point_list by row path. The first interval has no start, so it is left out. */
static void read_series(const struct profile *profile, struct map *series, size_t first, size_t end)
{
    const struct process *const process = profile->process;
    first = MAX(first, 1);
    const size_t stride = (end - MIN(first, end)) / MAX_POINTS + 1;
    for (size_t i = first + (end - 1 - first) % stride; i < end; i += stride) {
        const struct packed *const packed = packed_at(profile, i, false);
        VEC_EACH (slice, &packed->slices) {
            if (!scope_has_thread_id(&profile->scope, process, slice->thread))
                continue;
            for (struct unpacker change = changes_of(process, packed, slice);
                 unpack_totals(&change);) {
                point_list *const points = path_is_facet(change.path) || !change.stats.totals.count
                                               ? NULL
                                               : MAP_FIND(point_list, series, change.path->merged);
                if (points && (!points->count || vec_last(points)->interval != i))
                    vec_push(points, (struct series_point){
                                         i, process->history.items[i - 1].snapshot.until_ns,
                                         .to_ns = process->history.items[i].snapshot.until_ns});
                if (points)
                    totals_add(&vec_last(points)->totals, &change.stats.totals);
            }
        }
    }
}

static bool is_beneath(const struct path *stack, const struct path *row_path)
{
    return stack->task && path_is_within(stack->task->merged, row_path);
}

static bool has_row(struct unpacker change, const struct path *row_path)
{
    while (unpack_totals(&change))
        if (change.path->merged == row_path)
            return true;
    return false;
}

/* No sample counts beneath a frame or a region, so those get all that their threads did. */
static bool add_stacks(const struct profile *profile, const struct path *row_path, size_t interval,
                       struct sample_sums *sums)
{
    const bool is_frame = row_path->key.kind == KIND_FRAME || row_path->key.kind == KIND_REGION;
    const struct packed *const packed = packed_at(profile, interval, true);
    struct map frame_threads = {0};
    VEC_EACH (slice, &packed->slices)
        if (is_frame && has_row(changes_of(profile->process, packed, slice), row_path))
            MAP_GET(bool, &frame_threads, slice->thread);

    bool was_sampled = false;
    VEC_EACH (slice, &packed->slices) {
        struct unpacker change = changes_of(profile->process, packed, slice);
        const bool wants_all = MAP_FIND(bool, &frame_threads, slice->thread) != NULL;
        while (scope_has_thread_id(&profile->scope, profile->process, slice->thread) &&
               unpack_totals(&change)) {
            was_sampled |= change.path->key.kind == KIND_FUNCTION;
            if (change.path->key.kind == KIND_FUNCTION &&
                (wants_all || is_beneath(change.path, row_path)))
                sample_sums_add_stack(
                    sums, (struct stack_sum){change.path, slice->thread, change.stats.totals});
        }
    }
    map_free(&frame_threads);
    return was_sampled;
}

struct era {
    struct cohort cohort;
    double per_second; /* instances */
};

/* The last points before `end`, leaving out those that are far from the level, as in a warm-up. */
static struct era era_of(const struct profile *profile, const struct path *row_path,
                         const struct series_point *first, const struct series_point *end,
                         double level_ns)
{
    struct era era = {0};
    int64_t length_ns = 0;
    for (size_t taken = 0; end-- > first && taken < MAX_COMPARED_POINTS;) {
        if (point_level_ns(end) > 1.3 * level_ns || point_level_ns(end) < level_ns / 1.3)
            continue;
        taken++;
        length_ns += end->to_ns - end->from_ns;
        totals_add(&era.cohort.totals, &end->totals);
        if (profile->has_stacks &&
            add_stacks(profile, row_path, end->interval, &era.cohort.samples))
            era.cohort.samples.instance_count += end->totals.count;
    }
    era.per_second = (double)era.cohort.totals.count * 1e9 / (double)MAX(length_ns, 1);
    return era;
}

/* Reads the intervals around the step again, since a stride may have passed over it. */
static int64_t find_time(const struct profile *profile, const struct path *row_path,
                         const point_list *points, const struct step *step)
{
    struct map series = {0};
    point_list *const near = MAP_GET(point_list, &series, row_path);
    read_series(profile, &series, points->items[step->at - 1].interval,
                points->items[step->at + 1].interval + 1);
    const size_t at = step_locate(near, (step->before_ns + step->after_ns) / 2);
    const struct series_point *const slow =
        at < near->count ? &near->items[at] : &points->items[step->at];

    /* The fast point before it may end with some slow instances. */
    int64_t time_ns = slow->from_ns;
    if (at && at < near->count) {
        const double share = (point_level_ns(slow - 1) - step->before_ns) /
                             (step->after_ns - step->before_ns) * step->after_ns /
                             MAX(point_level_ns(slow - 1), 1);
        time_ns -= (int64_t)(CLAMP(share, 0, 1) * (double)(slow[-1].to_ns - slow[-1].from_ns));
    }
    vec_free(near);
    map_free(&series);
    return time_ns;
}

/* Under more load, a task may wait longer for its turn or do more at once. So it needs a cause. */
static bool is_own_change(const struct profile *profile, const struct row *row,
                          const struct excess *excess, const struct era *before,
                          const struct era *after, double lost_ns)
{
    const bool has_more_load = after->per_second > 1.3 * before->per_second;
    if (excess->is_beyond_chance)
        return excess_is_proven(profile, excess) &&
               (!has_more_load || (excess->is_distinctive && excess->state == SAMPLE_RUNNING));
    if (has_more_load || excess->state != SAMPLE_STATES)
        return !has_more_load && excess->state != SAMPLE_READY;
    /* A request whose parts are known is left to them, since its own time is a wait in a queue. */
    return !(path_kind(row->path)->overlaps && row->first_child) &&
           !may_be_starvation(profile, MIN(lost_ns, (double)profile->table.window_ns));
}

/*
 * A task that comes less often may do more each time, as the flush of an event loop does. So where
 * its own length cannot explain the longer time between instances, only a new function counts.
 */
static bool may_be_larger_batches(const struct excess *excess, const struct era *before,
                                  const struct era *after)
{
    const double longer_ns = cohort_mean_ns(&after->cohort) - cohort_mean_ns(&before->cohort);
    const double rarer_ns =
        1e9 / MAX(after->per_second, 1e-9) - 1e9 / MAX(before->per_second, 1e-9);
    return rarer_ns > 1.25 * longer_ns && !(excess->is_beyond_chance && excess->is_distinctive);
}

static void judge_step(const struct profile *profile, const struct rule_subject *subject,
                       const point_list *points, const struct step *step)
{
    const struct path *const path = subject->row->path;
    const struct series_point *const items = points->items;
    struct era before =
        era_of(profile, path, items + step->first, items + step->at, step->before_ns);
    struct era after =
        era_of(profile, path, items + step->at, items + points->count, step->after_ns);
    const struct excess excess = excess_explain(profile->process, &after.cohort, &before.cohort);
    const double before_ns = cohort_mean_ns(&before.cohort),
                 after_ns = cohort_mean_ns(&after.cohort);

    const int64_t time_ns = find_time(profile, path, points, step);
    const int64_t since_ns = MIN(vec_last(points)->to_ns - time_ns, profile->table.window_ns);
    const double lost_ns = MIN((after_ns - before_ns) * after.per_second * (double)since_ns / 1e9,
                               (double)subject->total_ns);
    if (after_ns >= 1.4 * before_ns && !may_be_larger_batches(&excess, &before, &after) &&
        is_worth_telling(profile, (uint64_t)MAX(lost_ns, 0)) &&
        is_own_change(profile, subject->row, &excess, &before, &after, lost_ns)) {
        const bool has_cause = excess.is_beyond_chance;
        const double ratio = after_ns / MAX(before_ns, 1);
        struct claim *const claim =
            claim_add(profile, subject,
                      (struct finding){FINDING_CHANGED, .advice = ADVICE, .ns = (uint64_t)lost_ns,
                                       .evidence = {EVIDENCE_WHY, .time_ns = time_ns},
                                       .cause = has_cause ? excess.cause : NULL},
                      "%s became %.*f times slower at %s%s%s", subject->name, ratio < 9.95, ratio,
                      format_time_of_day(time_ns).text, has_cause ? ", " : "",
                      has_cause ? excess.words : excess_describe_state(excess.state).text);
        claim->stacks_would = profile->has_stacks ? NULL : "name the function";
    }
    free(excess.words);
    cohort_free(&before.cohort);
    cohort_free(&after.cohort);
}

/* Most rows are no slower than they were before the window, and need no look at their history. */
static bool may_have_changed(const struct profile *profile, const struct rule_subject *subject,
                             const struct map *lives)
{
    const struct row *const row = subject->row;
    if (!row || subject->is_idle || row->path->key.clock || !row->ended.totals.count ||
        !is_worth_telling(profile, row->total_ns))
        return false;
    const struct totals *const life = MAP_FIND(struct totals, lives, row->path);
    struct totals earlier = life ? *life : (struct totals){0};
    totals_subtract(&earlier, &row->ended.totals);
    return earlier.count <= row->ended.totals.count || !scope_has_all_threads(&profile->scope) ||
           profile->snapshot != process_now(profile->process) ||
           (double)stats_mean_ns(&row->ended) > 1.05 * totals_mean_ns(&earlier);
}

void find_changed(const struct profile *profile)
{
    struct map lives = {0}, series = {0};
    MAP_EACH (const struct path_stats, each, &profile->process->all_threads->tasks)
        totals_add(MAP_GET(struct totals, &lives, each->path->merged), &each->life.totals);
    VEC_EACH (subject, &profile->subjects)
        if (may_have_changed(profile, subject, &lives))
            MAP_GET(point_list, &series, subject->row->path);
    map_free(&lives);
    if (!map_count(&series))
        return;

    const struct period period = profile->window->period;
    read_series(profile, &series,
                process_intervals_until(profile->process, MAX(period.from_ns, 0) - LOOKBACK_NS),
                process_intervals_until(profile->process, period.to_ns));
    MAP_EACH (point_list, points, &series) {
        struct step step;
        if (step_find(points, &step))
            judge_step(profile, profile_task(profile, *(const struct path *const *)map_key(points)),
                       points, &step);
        vec_free(points);
    }
    map_free(&series);
}
