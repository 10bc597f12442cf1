/*
 * A slow instance's excess is its duration beyond the median of its row. Each path beneath the
 * instance is compared with its own median, to find the one whose self time grew most.
 */
#include "model/query/waterfall.h"

/* The time of one path in a slow instance, beside its usual time. */
struct path_timing {
    const struct path *path;
    struct path_timing *above; /* null for the instance's own path */
    struct stats life;         /* over the process's life */
    uint64_t median_ns;
    double all_ns, inside_ns; /* its spans here, and how much of them lies within the instance */
    double excess_ns;         /* its time here, less its usual time in one instance */
    double own_excess_ns;     /* the same, less that of the paths beneath it */
};

struct slow_analysis {
    struct waterfall *waterfall;
    const struct process *process;
    const struct slow_instance *slow;
    const struct slow_span *spans;
    size_t span_count;
    struct map timings; /* by merged path */
    struct path_timing *root;
};

/* Adds the track's spans within the instance. False if some are missing, or there are too many. */
static bool add_enclosed(struct waterfall *waterfall, const struct slow_instance *slow,
                         const struct track *track)
{
    enum { MAX_ENCLOSED = 1000 };
    VEC_EACH (gap, &track->gaps)
        if (gap->begin_ns < slow->end_ns && gap->end_ns > slow->begin_ns)
            return false;
    for (size_t i = track_first_ending_from(track, slow->begin_ns);
         i < track->spans.count &&
         track->spans.items[i].end_ns - track->disorder_ns <= slow->end_ns;
         i++) {
        const struct span *const span = &track->spans.items[i];
        if (path_is_ordinary_task(span->path) && span->begin_ns >= slow->begin_ns &&
            span->end_ns <= slow->end_ns)
            vec_push(&waterfall->enclosed,
                     (struct slow_span){span->path, slow->thread_name, span->begin_ns, span->end_ns,
                                        .thread = slow->thread});
        if (waterfall->enclosed.count > MAX_ENCLOSED)
            return false;
    }
    return true;
}

/*
 * Nothing descends from a frame or a region. Its parts are the tasks that its thread ran meanwhile,
 * if the timeline still holds them all.
 */
static void find_enclosed(struct waterfall *waterfall, const struct retained_instance *instance)
{
    const struct thread *const thread = process_thread(instance->process, instance->slow->thread);
    bool is_whole = thread->state.id != EXITED_THREADS;
    for (int tier = 0; tier < TIERS && is_whole; tier++)
        is_whole = add_enclosed(waterfall, instance->slow, &thread->tracks[tier]);
    if (!is_whole)
        vec_free(&waterfall->enclosed);

    vec_sort_by(span, &waterfall->enclosed, span->begin_ns, DESCENDING(span->end_ns),
                span->path->depth);
    struct slow_span *const spans = waterfall->enclosed.items;
    for (uint32_t i = 0; i < waterfall->enclosed.count; i++) {
        uint32_t parent = i;
        while (parent && spans[parent - 1].end_ns < spans[i].end_ns)
            parent = spans[parent - 1].parent;
        spans[i].parent = parent;
    }
}

static struct path_timing *timing_of(struct slow_analysis *analysis, const struct path *path)
{
    struct path_timing *const timing =
        MAP_GET(struct path_timing, &analysis->timings, path->merged);
    timing->path = path->merged;
    return timing;
}

static void find_timings(struct slow_analysis *analysis)
{
    const struct slow_instance *const slow = analysis->slow;
    analysis->root = timing_of(analysis, slow->path);
    for (size_t i = 0; i < analysis->span_count; i++) {
        const struct slow_span *const span = &analysis->spans[i];
        struct path_timing *const timing = timing_of(analysis, span->path);
        if (timing == analysis->root)
            continue;
        timing->above = span->parent ? timing_of(analysis, analysis->spans[span->parent - 1].path)
                                     : analysis->root;
        timing->all_ns += (double)(span->end_ns - span->begin_ns);
        /* A child on another thread may outlast the instance. That part did not make it slow. */
        timing->inside_ns +=
            (double)MAX(MIN(span->end_ns, slow->end_ns) - MAX(span->begin_ns, slow->begin_ns), 0);
    }
    MAP_EACH (const struct path_stats, path_stats, &analysis->process->all_threads->tasks) {
        struct path_timing *const timing =
            MAP_FIND(struct path_timing, &analysis->timings, path_stats->path->merged);
        if (timing)
            stats_add(&timing->life, &path_stats->life);
    }
    MAP_EACH (struct path_timing, timing, &analysis->timings)
        timing->median_ns = timing->life.totals.count ? stats_percentile_ns(&timing->life, 0.5) : 0;
}

/* A recording may hold a chain of any length, so this keeps its own stack and does not recurse. */
static void list_parts(struct slow_analysis *analysis)
{
    struct waterfall *const waterfall = analysis->waterfall;
    VEC(const struct slow_span *) sorted = {0};
    VEC(struct waterfall_part) pending = {0};
    for (size_t i = 0; i < analysis->span_count; i++)
        vec_push(&sorted, &analysis->spans[i]);
    vec_sort_by(span, &sorted, (*span)->parent, (*span)->begin_ns);

    for (struct waterfall_part part = {0};;) {
        const size_t parent = part.span ? (size_t)(part.span - analysis->spans) + 1 : 0;
        const size_t end = vec_partition_point(span, &sorted, (*span)->parent <= parent);
        for (size_t i = end; i > 0 && sorted.items[i - 1]->parent == parent; i--)
            vec_push(&pending, (struct waterfall_part){sorted.items[i - 1], .parent_id = part.id,
                                                       .depth = part.depth + 1});
        if (!pending.count)
            break;
        part = pending.items[--pending.count];
        part.id = waterfall->parts.count + 1;
        part.usual_ns = timing_of(analysis, part.span->path)->median_ns;
        vec_push(&waterfall->parts, part);
    }
    vec_free(&pending);
    vec_free(&sorted);
}

static bool is_nested_in(const struct path *path, const struct path *outer)
{
    while (path && path != outer && path_is_ordinary_task(path) && !path->key.linked)
        path = path->key.parent;
    return path == outer;
}

/*
 * Spans that were not retained still count in their rows. An instance cannot have spent more time
 * outside a nested task than all instances of its row together did, so the rest was in that task.
 */
static void infer_missing_time(struct slow_analysis *analysis)
{
    const struct path_timing *const root = analysis->root;
    const double duration_ns = (double)slow_duration_ns(analysis->slow);
    double row_ns = (double)root->life.totals.sum_ns;
    if ((double)root->life.max_ns * (1 + PERCENTILE_ERROR) < duration_ns)
        return; /* The sums do not include this instance. */
    VEC_EACH (task, &process_now(analysis->process)->open)
        row_ns += task->path->merged == root->path ? (double)task->age_ns : 0;

    MAP_EACH (struct path_timing, timing, &analysis->timings) {
        const double min_ns = duration_ns - MAX(row_ns - (double)timing->life.totals.sum_ns, 0);
        if (timing != root && min_ns > timing->inside_ns && is_nested_in(timing->path, root->path))
            timing->all_ns = timing->inside_ns = min_ns;
    }
}

/* Compares paths and not single spans, so that a hundred queries in place of one are found too. */
static void find_excesses(struct slow_analysis *analysis)
{
    struct path_timing *const root = analysis->root;
    root->all_ns = root->inside_ns = (double)slow_duration_ns(analysis->slow);
    MAP_EACH (struct path_timing, timing, &analysis->timings) {
        const double count_per_instance =
            (double)timing->life.totals.count / (double)MAX(root->life.totals.count, 1);
        const double inside_share = timing->inside_ns / MAX(timing->all_ns, 1);
        /* A part that only slow instances have is all excess. */
        timing->excess_ns =
            timing->inside_ns - (double)timing->median_ns * inside_share *
                                    (count_per_instance < 0.5 ? 0 : count_per_instance);
        timing->own_excess_ns += timing->excess_ns;
        if (timing->above)
            timing->above->own_excess_ns -= timing->excess_ns;
    }
}

/* How much of what looks like the instance's own excess may be in parts that are not known. */
static double uncertain_ns(const struct slow_analysis *analysis)
{
    const struct slow_instance *const slow = analysis->slow;
    double ns = MAX(analysis->root->own_excess_ns, 0);
    if (slow->spans_uncounted)
        return ns;
    if (!analysis->span_count)
        return slow->spans_missing || !path_kind(slow->path)->nests ? ns : 0;
    /* The longest spans are retained, so no missing span is longer than any retained one. */
    for (size_t i = 0; i < analysis->span_count; i++)
        ns = MIN(ns, (double)slow->spans_missing *
                         (double)(analysis->spans[i].end_ns - analysis->spans[i].begin_ns));
    return ns;
}

static void find_growth(struct slow_analysis *analysis)
{
    struct waterfall *const waterfall = analysis->waterfall;
    struct path_timing *const root = analysis->root;
    waterfall->unknown_ns = uncertain_ns(analysis);
    root->own_excess_ns -= waterfall->unknown_ns;
    const struct path_timing *worst = root;
    MAP_EACH (const struct path_timing, timing, &analysis->timings)
        if (timing->own_excess_ns > worst->own_excess_ns)
            worst = timing;
    waterfall->excess_ns = root->excess_ns;
    waterfall->grown = worst->path;
    waterfall->grown_ns = worst->own_excess_ns;

    const struct totals own = slow_totals(analysis->slow);
    waterfall->others = root->life.totals;
    totals_subtract(&waterfall->others, &own);
}

void waterfall_build(struct waterfall *waterfall, const struct retained_instance *instance)
{
    const struct slow_instance *const slow = instance->slow;
    struct slow_analysis analysis = {waterfall, instance->process, slow, slow->spans.items,
                                     .span_count = slow->spans.count};
    *waterfall = (struct waterfall){0};
    if (!slow->spans.count && !slow->path->key.clock &&
        (slow->path->key.kind == KIND_FRAME || slow->path->key.kind == KIND_REGION)) {
        find_enclosed(waterfall, instance);
        analysis.spans = waterfall->enclosed.items;
        analysis.span_count = waterfall->enclosed.count;
    }
    find_timings(&analysis);
    waterfall->usual_ns = analysis.root->median_ns;
    list_parts(&analysis);
    if (slow->spans_missing || slow->spans_uncounted)
        infer_missing_time(&analysis);
    find_excesses(&analysis);
    find_growth(&analysis);

    MAP_EACH (struct path_timing, timing, &analysis.timings)
        stats_free(&timing->life);
    map_free(&analysis.timings);
}

void waterfall_free(struct waterfall *waterfall)
{
    vec_free(&waterfall->parts);
    vec_free(&waterfall->enclosed);
}
