#include "model/rules/waterfall.h"

static int slowest_first(const void *left, const void *right)
{
    const struct slow_instance *const a = ((const struct kept_instance *)left)->slow;
    const struct slow_instance *const b = ((const struct kept_instance *)right)->slow;
    const int order = COMPARE(slow_duration_ns(b), slow_duration_ns(a));
    return order ? order : COMPARE(a->end_ns, b->end_ns);
}

void slow_index_build(struct slow_index *index, const struct window *window,
                      const struct scope *scope, const struct table *table, struct period period)
{
    *index = (struct slow_index){.table = table};
    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const last =
            scope_has_process(scope, *process) ? process_at(*process, period.to_ns) : NULL;
        const struct snapshot *const first = process_at(*process, period.from_ns);
        if (!last)
            continue;
        const struct period times = {first ? first->until_ns : WHOLE_LIFE,
                                     last == process_now(*process) ? TIME_MAX : last->until_ns};
        MAP_EACH (const struct slow_instance, slow, &(*process)->kept.by_id) {
            const struct path *const row_path = table_row_path(table, slow->path);
            if (first != last && period_has(times, slow->end_ns) &&
                scope_has_thread_id(scope, *process, slow->thread))
                vec_push(MAP_GET(kept_instances, &index->by_row, row_path),
                         (struct kept_instance){*process, slow});
        }
    }
    MAP_EACH (kept_instances, list, &index->by_row)
        vec_sort(list, slowest_first);
}

void slow_index_free(struct slow_index *index)
{
    MAP_EACH (kept_instances, list, &index->by_row)
        vec_free(list);
    map_free(&index->by_row);
}

kept_instances slow_index_list(const struct slow_index *index, const struct row *row)
{
    const kept_instances *const all = MAP_FIND(kept_instances, &index->by_row, row->path->task);
    kept_instances list = {0};
    for (size_t i = 0; all && i < all->count; i++)
        if (row_has_instance(row, all->items[i].slow->metadata))
            vec_push(&list, all->items[i]);
    return list;
}

/* One path among an instance and its descendants. */
struct usual {
    const struct path *path;
    struct usual *above; /* null for the instance's own path */
    struct stats life;   /* over the process's life */
    uint64_t median_ns;
    double all_ns, inside_ns; /* its spans here, and how much of them lies within the instance */
    double excess_ns;         /* its time here, less its usual time in one instance */
    double own_excess_ns;     /* the same, less that of the paths beneath it */
};

struct analysis {
    struct waterfall *waterfall;
    const struct process *process;
    const struct slow_instance *slow;
    const struct slow_span *spans;
    size_t span_count;
    struct map usuals; /* by merged path */
    struct usual *root;
};

static int outermost_first(const void *left, const void *right)
{
    const struct slow_span *const a = left, *const b = right;
    int order = COMPARE(a->begin_ns, b->begin_ns);
    order = order ? order : COMPARE(b->end_ns, a->end_ns);
    return order ? order : COMPARE(a->path->depth, b->path->depth);
}

/* Returns false if some of the track's tasks of that time are not held, or they are too many. */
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
        if (path_is_work(span->path) && span->begin_ns >= slow->begin_ns &&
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
static void find_enclosed(struct waterfall *waterfall, const struct kept_instance *instance)
{
    const struct thread *const thread = process_thread(instance->process, instance->slow->thread);
    bool is_whole = thread->state.id != EXITED_THREADS;
    for (int tier = 0; tier < TIERS && is_whole; tier++)
        is_whole = add_enclosed(waterfall, instance->slow, &thread->tracks[tier]);
    if (!is_whole)
        vec_free(&waterfall->enclosed);

    vec_sort(&waterfall->enclosed, outermost_first);
    struct slow_span *const spans = waterfall->enclosed.items;
    for (uint32_t i = 0; i < waterfall->enclosed.count; i++) {
        uint32_t parent = i;
        while (parent && spans[parent - 1].end_ns < spans[i].end_ns)
            parent = spans[parent - 1].parent;
        spans[i].parent = parent;
    }
}

static struct usual *usual_of(struct analysis *analysis, const struct path *path)
{
    struct usual *const usual = MAP_GET(struct usual, &analysis->usuals, path->merged);
    usual->path = path->merged;
    return usual;
}

static void add_lives(struct map *usuals, const struct thread *thread)
{
    MAP_EACH (const struct tally, tally, &thread->tallies) {
        struct usual *const usual = MAP_FIND(struct usual, usuals, tally->path->merged);
        if (usual)
            stats_add(&usual->life, &tally->life);
    }
}

static void find_usuals(struct analysis *analysis)
{
    const struct slow_instance *const slow = analysis->slow;
    analysis->root = usual_of(analysis, slow->path);
    for (size_t i = 0; i < analysis->span_count; i++) {
        const struct slow_span *const span = &analysis->spans[i];
        struct usual *const usual = usual_of(analysis, span->path);
        if (usual == analysis->root)
            continue;
        usual->above = span->parent ? usual_of(analysis, analysis->spans[span->parent - 1].path)
                                    : analysis->root;
        usual->all_ns += (double)(span->end_ns - span->begin_ns);
        /* What a linked task does once its request has ended cannot have made that slow. */
        usual->inside_ns +=
            (double)MAX(MIN(span->end_ns, slow->end_ns) - MAX(span->begin_ns, slow->begin_ns), 0);
    }
    if (analysis->process->merged)
        add_lives(&analysis->usuals, analysis->process->merged);
    else
        MAP_EACH (const struct thread, thread, &analysis->process->threads)
            add_lives(&analysis->usuals, thread);
    MAP_EACH (struct usual, usual, &analysis->usuals)
        usual->median_ns = usual->life.totals.count ? stats_percentile_ns(&usual->life, 0.5) : 0;
}

static int by_parent_and_time(const void *left, const void *right)
{
    const struct slow_span *const a = *(const struct slow_span *const *)left,
                                  *const b = *(const struct slow_span *const *)right;
    int order = COMPARE(a->parent, b->parent);
    order = order ? order : COMPARE(a->begin_ns, b->begin_ns);
    return order ? order : COMPARE(a, b);
}

/* A recording may hold a chain of any length, so this keeps its own stack and does not recurse. */
static void list_parts(struct analysis *analysis)
{
    struct waterfall *const waterfall = analysis->waterfall;
    VEC(const struct slow_span *) sorted = {0};
    VEC(struct waterfall_part) pending = {0};
    vec_reserve(&sorted, analysis->span_count + 1);
    /* For each value of `parent`, where its children end in `sorted`. */
    size_t *const children_end = xzalloc(analysis->span_count + 1, sizeof *children_end);
    for (size_t i = 0; i < analysis->span_count; i++)
        vec_push(&sorted, &analysis->spans[i]);
    vec_sort(&sorted, by_parent_and_time);
    for (size_t i = 0; i < sorted.count; i++)
        children_end[sorted.items[i]->parent] = i + 1;

    for (struct waterfall_part part = {0};;) {
        const size_t parent = part.span ? (size_t)(part.span - analysis->spans) + 1 : 0;
        for (size_t i = children_end[parent]; i > 0 && sorted.items[i - 1]->parent == parent; i--)
            vec_push(&pending, (struct waterfall_part){sorted.items[i - 1], .parent_id = part.id,
                                                       .depth = part.depth + 1});
        if (!pending.count)
            break;
        part = pending.items[--pending.count];
        part.id = waterfall->parts.count + 1;
        part.usual_ns = usual_of(analysis, part.span->path)->median_ns;
        vec_push(&waterfall->parts, part);
    }
    free(children_end);
    vec_free(&pending);
    vec_free(&sorted);
}

static bool is_nested_in(const struct path *path, const struct path *outer)
{
    while (path && path != outer && path_is_work(path) && !path->key.linked)
        path = path->key.parent;
    return path == outer;
}

/*
 * Parts that were not kept still count in their rows. An instance cannot have spent more time
 * outside a nested task than all instances of its row together did, so the rest was in that task.
 */
static void infer_missing_time(struct analysis *analysis)
{
    const struct usual *const root = analysis->root;
    const double duration_ns = (double)slow_duration_ns(analysis->slow);
    double row_ns = (double)root->life.totals.sum_ns;
    if ((double)root->life.max_ns * (1 + PERCENTILE_ERROR) < duration_ns)
        return; /* The sums do not include this instance. */
    VEC_EACH (task, &process_now(analysis->process)->open)
        row_ns += task->path->merged == root->path ? (double)task->age_ns : 0;

    MAP_EACH (struct usual, usual, &analysis->usuals) {
        const double least_ns = duration_ns - MAX(row_ns - (double)usual->life.totals.sum_ns, 0);
        if (usual != root && least_ns > usual->inside_ns && is_nested_in(usual->path, root->path))
            usual->all_ns = usual->inside_ns = least_ns;
    }
}

/* By path and not by span, so that a hundred queries in the place of one are found too. */
static void find_excesses(struct analysis *analysis)
{
    struct usual *const root = analysis->root;
    root->all_ns = root->inside_ns = (double)slow_duration_ns(analysis->slow);
    MAP_EACH (struct usual, usual, &analysis->usuals) {
        const double in_one_instance =
            (double)usual->life.totals.count / (double)MAX(root->life.totals.count, 1);
        const double inside = usual->inside_ns / MAX(usual->all_ns, 1);
        /* A part that only slow instances have is all excess. */
        usual->excess_ns = usual->inside_ns - (double)usual->median_ns * inside *
                                                  (in_one_instance < 0.5 ? 0 : in_one_instance);
        usual->own_excess_ns += usual->excess_ns;
        if (usual->above)
            usual->above->own_excess_ns -= usual->excess_ns;
    }
}

/* How much of what looks like the instance's own excess may be in parts that are not known. */
static double doubtful_ns(const struct analysis *analysis)
{
    const struct slow_instance *const slow = analysis->slow;
    double ns = MAX(analysis->root->own_excess_ns, 0);
    if (slow->spans_uncounted)
        return ns;
    if (!analysis->span_count)
        return slow->spans_missing || !path_kind(slow->path)->nests ? ns : 0;
    /* The longest parts are kept, so none of the others is longer than any of these. */
    for (size_t i = 0; i < analysis->span_count; i++)
        ns = MIN(ns, (double)slow->spans_missing *
                         (double)(analysis->spans[i].end_ns - analysis->spans[i].begin_ns));
    return ns;
}

/* How much longer it ran, and waited for a CPU, than an instance of its row usually does. */
struct state_excess {
    double cpu_ns, ready_ns, usual_cpu_ns;
};

static struct state_excess find_state_excess(const struct analysis *analysis)
{
    const struct totals totals = slow_totals(analysis->slow);
    struct totals others = analysis->root->life.totals;
    totals_subtract(&others, &totals);
    const struct split own = totals_split(&totals), usual = totals_split(&others);
    const double scale = (double)analysis->root->median_ns / (double)MAX(others.sum_ns, 1);
    return (struct state_excess){(double)own.cpu_ns - scale * (double)usual.cpu_ns,
                                 (double)own.ready_ns - scale * (double)usual.ready_ns,
                                 scale * (double)usual.cpu_ns};
}

static void find_cause(struct analysis *analysis)
{
    static const double negligible = 0.02;
    struct waterfall *const waterfall = analysis->waterfall;
    struct usual *const root = analysis->root;
    if (root->excess_ns <= (double)root->median_ns * PERCENTILE_ERROR)
        return;
    const double doubt_ns = doubtful_ns(analysis);
    root->own_excess_ns -= doubt_ns;
    const struct usual *worst = root;
    MAP_EACH (const struct usual, usual, &analysis->usuals)
        if (usual->own_excess_ns > worst->own_excess_ns)
            worst = usual;

    /* On a busy machine, a part that does far more work also waits more. The work is the cause. */
    const struct state_excess more = find_state_excess(analysis);
    const bool part_did_more =
        worst != root && more.cpu_ns > MAX(more.usual_cpu_ns, negligible * root->excess_ns);
    if (more.ready_ns > root->excess_ns / 2 && !part_did_more) {
        waterfall->cause = CAUSE_CPU_WAIT;
        waterfall->culprit_share = MIN(more.ready_ns / root->excess_ns, 1);
    } else if (doubt_ns > worst->own_excess_ns) {
        waterfall->cause = CAUSE_UNKNOWN;
    } else {
        waterfall->cause = worst == root ? CAUSE_OWN_TIME : CAUSE_PART;
        waterfall->culprit = worst->path;
        waterfall->culprit_share = MIN(worst->own_excess_ns / root->excess_ns, 1);
        waterfall->is_lower_bound = doubt_ns > negligible * root->excess_ns;
    }
}

void waterfall_build(struct waterfall *waterfall, const struct kept_instance *instance)
{
    const struct slow_instance *const slow = instance->slow;
    struct analysis analysis = {waterfall, instance->process, slow, slow->spans.items,
                                .span_count = slow->spans.count};
    *waterfall = (struct waterfall){0};
    if (!slow->spans.count && !slow->path->key.clock &&
        (slow->path->key.kind == KIND_FRAME || slow->path->key.kind == KIND_REGION)) {
        find_enclosed(waterfall, instance);
        analysis.spans = waterfall->enclosed.items;
        analysis.span_count = waterfall->enclosed.count;
    }
    find_usuals(&analysis);
    waterfall->usual_ns = analysis.root->median_ns;
    list_parts(&analysis);
    if (slow->spans_missing || slow->spans_uncounted)
        infer_missing_time(&analysis);
    find_excesses(&analysis);
    find_cause(&analysis);

    MAP_EACH (struct usual, usual, &analysis.usuals)
        stats_free(&usual->life);
    map_free(&analysis.usuals);
}

void waterfall_free(struct waterfall *waterfall)
{
    vec_free(&waterfall->parts);
    vec_free(&waterfall->enclosed);
}

const char *waterfall_cause_name(const struct waterfall *waterfall)
{
    switch (waterfall->cause) {
    case CAUSE_CPU_WAIT:
        return "waiting for a CPU";
    case CAUSE_OWN_TIME:
        return path_kind(waterfall->culprit)->nests ? "its own time" : "time between its parts";
    case CAUSE_PART:
        return waterfall->culprit->title;
    default:
        return NULL;
    }
}

char *waterfall_explain(const struct waterfall *waterfall, const struct kept_instance *instance)
{
    if (waterfall->cause == CAUSE_NONE)
        return xstrcopy("it took no longer than usual");
    if (waterfall->cause == CAUSE_UNKNOWN)
        return xprintf("the cause is not known, since %s",
                       instance->slow->spans_missing || instance->slow->spans_uncounted
                           ? "not all of its parts were kept"
                           : "no tasks within it are known");
    return xprintf("%s explains %s%.0f%% of the excess", waterfall_cause_name(waterfall),
                   waterfall->is_lower_bound ? "at least " : "", 100 * waterfall->culprit_share);
}

bool waterfall_blames(const struct waterfall *waterfall, const struct slow_span *span,
                      uint64_t usual_ns)
{
    return span->path->merged == waterfall->culprit &&
           (uint64_t)(span->end_ns - span->begin_ns) > usual_ns * 5 / 4;
}
