#include "model/query/timeline.h"

enum { MAX_PACKED_ROWS = 24 };

struct timeline_builder {
    struct timeline *timeline;
    const struct window *window;
    const struct process *process;
    size_t first_lane; /* of this process */
    size_t last_lane;
    signed char *wanted; /* for each path's id: 1, -1, or 0 until it is asked */
    struct table table;  /* built when one of OpenMP's frames is first met */
};

/* Whether it is an OpenMP barrier that only repeats its region, which tables hide too. */
static bool repeats_its_region(struct timeline_builder *builder, const struct path *path)
{
    if (path->key.kind != KIND_FRAME || !strstr(path->key.name, "$omp$"))
        return false;
    if (!map_count(&builder->table.by_path))
        table_build(&builder->table, builder->window, &builder->timeline->scope,
                    &(struct table_options){SHAPE_FLAT, .hides_redundant_barriers = true});
    const struct row *const row = MAP_FIND(struct row, &builder->table.by_path, path->flat);
    return row && row->is_redundant_barrier;
}

static bool is_wanted(struct timeline_builder *builder, const struct path *path)
{
    signed char *const wanted = &builder->wanted[path->id];
    if (!*wanted) {
        const bool matches =
            scope_has_path(&builder->timeline->scope, path->task ? path->task : path);
        *wanted = matches && !repeats_its_region(builder, path) ? 1 : -1;
    }
    return *wanted > 0;
}

/* A wait for a lock is drawn in its thread's lane, beneath the task that waited. */
static enum kind lane_kind(const struct path *path)
{
    return path->key.kind == KIND_LOCK_WAIT ? KIND_TASK : path->key.kind;
}

bool lane_holds(const struct lane *lane, const struct thread *thread, const struct path *path)
{
    return !lane->is_of_states && lane->kind == lane_kind(path) && lane->clock == path->key.clock &&
           (!lane->thread || lane->thread == thread);
}

static struct lane *lane_for(struct timeline_builder *builder, const struct thread *thread,
                             const struct path *path)
{
    __typeof__(builder->timeline->lanes) *const lanes = &builder->timeline->lanes;
    size_t at = builder->last_lane;
    if (at < builder->first_lane || at >= lanes->count ||
        !lane_holds(&lanes->items[at], thread, path)) {
        for (at = builder->first_lane;
             at < lanes->count && !lane_holds(&lanes->items[at], thread, path);)
            at++;
        if (at == lanes->count)
            vec_push(lanes, (struct lane){builder->process,
                                          kind_table[lane_kind(path)].nests ? thread : NULL,
                                          path->key.clock, lane_kind(path), .rows = 1});
    }
    builder->last_lane = at;
    return &lanes->items[at];
}

static struct lane *lane_with_row_for(struct timeline_builder *builder, const struct thread *thread,
                                      const struct path *path)
{
    struct lane *const lane = lane_for(builder, thread, path);
    if (lane->thread)
        lane->rows = MAX(lane->rows, (int)path->depth + 1);
    return lane;
}

static int64_t end_of(const struct timeline *timeline)
{
    return timeline->begin_ns + timeline->cell_ns * timeline->width;
}

static void add_span(struct timeline_builder *builder, const struct thread *thread,
                     const struct span *span, bool is_open)
{
    if (lane_kind(span->path) < KINDS && span->end_ns >= builder->timeline->begin_ns &&
        span->begin_ns <= end_of(builder->timeline) &&
        (is_wanted(builder, span->path) || scope_has_metadata(&builder->timeline->scope, span->path,
                                                              metadata_text(span->metadata)))) {
        struct lane *const lane = lane_with_row_for(builder, thread, span->path);
        vec_push(&lane->marks, (struct mark){span, thread, (int)span->path->depth, is_open});
    }
}

static void add_thread(struct timeline_builder *builder, struct thread *thread)
{
    const window_sums *const sums =
        window_sums_of(builder->window, builder->process, thread, false);
    /* A lane is sized for the whole window, so that its height stays the same while scrolling. */
    MAP_EACH (const struct path_stats, path_stats, &thread->tasks) {
        if (!is_wanted(builder, path_stats->path))
            continue;
        if (window_stats(sums, path_stats)->totals.count)
            lane_with_row_for(builder, thread, path_stats->path);
        else if (!thread->state.end_ns || thread->state.end_ns >= builder->timeline->begin_ns)
            lane_for(builder, thread, path_stats->path);
    }
    for (const struct track *track = thread->tracks; track < thread->tracks + TIERS; track++)
        for (size_t i = track_first_ending_from(track, builder->timeline->begin_ns);
             i < track->spans.count; i++)
            add_span(builder, thread, &track->spans.items[i], false);
}

static int by_begin(const void *left, const void *right)
{
    const struct span *const a = ((const struct mark *)left)->span;
    const struct span *const b = ((const struct mark *)right)->span;
    return a->begin_ns != b->begin_ns ? COMPARE(a->begin_ns, b->begin_ns)
                                      : COMPARE(b->end_ns, a->end_ns);
}

/* Each span takes the first row that is free; the last row takes what is left over. */
static void pack_lane(struct lane *lane, int max_rows)
{
    int64_t busy_until_ns[MAX_PACKED_ROWS] = {0};
    lane->rows = 1;
    vec_sort(&lane->marks, by_begin);
    VEC_EACH (mark, &lane->marks) {
        for (mark->row = 0;
             mark->row < max_rows - 1 && busy_until_ns[mark->row] > mark->span->begin_ns;)
            mark->row++;
        busy_until_ns[mark->row] = mark->span->end_ns;
        lane->rows = MAX(lane->rows, mark->row + 1);
    }
}

static int by_display_order(const void *left, const void *right)
{
    const struct lane *const a = left, *const b = right;
    if (a->is_of_states != b->is_of_states)
        return COMPARE(a->is_of_states, b->is_of_states);
    if (a->kind != b->kind || !a->clock != !b->clock)
        return COMPARE(2 * a->kind + (a->clock != 0), 2 * b->kind + (b->clock != 0));
    if (a->thread == b->thread)
        return COMPARE(a->clock, b->clock);

    const struct thread_state *const x = &a->thread->state, *const y = &b->thread->state;
    const int order = x->id && y->id ? strverscmp(x->name, y->name) : COMPARE(y->id, x->id);
    return order ? order : x->tid != y->tid ? COMPARE(x->tid, y->tid) : COMPARE(x->id, y->id);
}

static void add_open(struct timeline_builder *builder, const open_tasks *tasks)
{
    struct timeline *const timeline = builder->timeline;
    VEC_EACH (task, tasks) {
        const struct thread *const thread = process_thread(builder->process, task->thread);
        if (task->begin_ns && scope_has_thread(&timeline->scope, &thread->state))
            add_span(builder, thread, vec_push(&timeline->open_spans, open_task_span(task)),
                     !path_kind(task->path)->may_be_instant);
    }
}

/* Moves the overlapped lane above a thread pool, which would otherwise push it off the screen. */
static void lift_overlapped(struct lane *lanes, size_t count)
{
    size_t at = 0;
    while (at < count && lanes[at].kind == KIND_TASK && !lanes[at].is_of_states)
        at++;
    if (at < TIMELINE_POOL_LANES || at == count || lanes[at].kind != KIND_OVERLAPPED)
        return;
    const struct lane overlapped = lanes[at];
    memmove(lanes + 1, lanes, at * sizeof *lanes);
    lanes[0] = overlapped;
}

static stack_samples samples_shown(const struct timeline *timeline, const struct lane *lane)
{
    return sample_store_find(&lane->process->samples, lane->thread->state.id, timeline->begin_ns,
                             end_of(timeline), SAMPLE_MARGIN_PERIODS);
}

/* A thread that lives keeps its lane where it has no samples, so that lanes stay in place. */
static void add_state_lanes(struct timeline_builder *builder)
{
    struct timeline *const timeline = builder->timeline;
    const struct process *const process = builder->process;
    struct map has_lane = {0};
    if (!process->samples.count || !scope_has_all_names(&timeline->scope))
        return;
    for (size_t i = builder->first_lane; i < timeline->lanes.count; i++)
        MAP_GET(bool, &has_lane, timeline->lanes.items[i].thread);
    SCOPE_EACH_THREAD (thread, &timeline->scope, process) {
        const struct lane lane = {process, thread, .kind = KIND_TASK, .rows = 1,
                                  .is_of_states = true};
        if (!MAP_FIND(bool, &has_lane, thread) &&
            MAP_FIND(void, &process->samples.by_thread, thread->state.id) &&
            (!thread->state.end_ns || samples_shown(timeline, &lane).count))
            vec_push(&timeline->lanes, lane);
    }
    map_free(&has_lane);
}

static void add_process(struct timeline_builder *builder)
{
    struct timeline *const timeline = builder->timeline;
    builder->first_lane = timeline->lanes.count;
    SCOPE_EACH_THREAD (thread, &timeline->scope, builder->process)
        add_thread(builder, thread);

    /* Use the newest snapshot even for the past: a task that has ended since is now a span. */
    add_open(builder, &process_now(builder->process)->open);
    add_open(builder, &process_now(builder->process)->open_facets);
    add_state_lanes(builder);
    const size_t count = timeline->lanes.count - builder->first_lane;
    if (!count)
        return;
    struct lane *const lanes = timeline->lanes.items + builder->first_lane;
    qsort(lanes, count, sizeof *lanes, by_display_order);
    lift_overlapped(lanes, count);
}

static int by_label(const void *left, const void *right)
{
    const struct identity *const a = &(*(const struct process *const *)left)->identity;
    const struct identity *const b = &(*(const struct process *const *)right)->identity;
    const int order = strverscmp(a->label, b->label);
    return order ? order : a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->id, b->id);
}

static void number_rows(struct timeline *timeline, int max_packed_rows)
{
    timeline->rows = 0;
    VEC_EACH (lane, &timeline->lanes) {
        if (!lane->thread)
            pack_lane(lane, max_packed_rows);
        lane->first_row = timeline->rows;
        timeline->rows += lane->rows;
    }
}

void timeline_build(struct timeline *timeline, const struct window *window,
                    const struct scope *scope, int64_t begin_ns, int64_t cell_ns, int width)
{
    *timeline = (struct timeline){begin_ns, cell_ns, width, .scope = *scope};
    struct timeline_builder builder = {
        timeline, window, .wanted = xzalloc(catalog_path_count(&window->session->catalog) + 1, 1)};

    /* Marks point at these, so they must not move. */
    size_t open_count = 0;
    VEC_EACH (process, &window->session->processes)
        open_count += process_now(*process)->open.count + process_now(*process)->open_facets.count;
    vec_reserve(&timeline->open_spans, open_count);

    VEC(const struct process *) processes = {0};
    VEC_EACH (process, &window->session->processes)
        vec_push(&processes, *process);
    vec_sort(&processes, by_label);
    VEC_EACH (process, &processes) {
        const struct snapshot *const last = process_now(*process);
        const bool had_ended = last->state != PROCESS_ALIVE && last->until_ns < begin_ns;
        builder.process = *process;
        if (scope_has_process(scope, *process) &&
            (scope->process || !had_ended || window->session->processes.count == 1))
            add_process(&builder);
    }
    vec_sort_by(lane, &timeline->lanes, lane->is_of_states);
    number_rows(timeline, MAX_PACKED_ROWS);
    vec_free(&processes);
    table_free(&builder.table);
    free(builder.wanted);
}

/* Tasks that no thread's lane shows come first, and idle lanes come last. */
static int rank_of(const struct timeline *timeline, const struct lane *lane)
{
    const stack_samples samples =
        lane->is_of_states ? samples_shown(timeline, lane) : (stack_samples){0};
    VEC_EACH (sample, &samples)
        if (sample->state != SAMPLE_BLOCKED)
            return 3;
    return lane->kind == KIND_OVERLAPPED ? 0 : lane->clock ? 1 : lane->marks.count ? 2 : 4;
}

void timeline_fit(struct timeline *timeline, int rows)
{
    if (timeline->rows <= rows)
        return;
    vec_sort_by(lane, &timeline->lanes, rank_of(timeline, lane), lane->thread ? -lane->rows : 0);
    number_rows(timeline, CLAMP(rows / 3, 1, MAX_PACKED_ROWS));
}

void timeline_free(struct timeline *timeline)
{
    VEC_EACH (lane, &timeline->lanes)
        vec_free(&lane->marks);
    vec_free(&timeline->lanes);
    vec_free(&timeline->open_spans);
    timeline->rows = 0;
}

const struct lane *timeline_lane_at(const struct timeline *timeline, int row)
{
    VEC_EACH (lane, &timeline->lanes)
        if (row >= lane->first_row && row < lane->first_row + lane->rows)
            return lane;
    return NULL;
}
