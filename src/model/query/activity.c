#include "model/query/activity.h"

#include "model/query/locks.h"

struct activity_sums {
    struct activity activity;
    struct net_totals busy, at_barriers;
};

/* Whether none of the tasks around it already makes the thread busy. */
static bool is_outermost(const struct scope *scope, const struct path *path)
{
    for (path = path->key.parent; path; path = path->key.parent)
        if (scope_has_path(scope, path))
            return false;
    return true;
}

/* A wait inside a task is already in that task's time. */
static bool is_barrier_between_tasks(const void *context, const struct path *path)
{
    (void)context;
    return path->key.kind == KIND_LOCK_WAIT && !path->task &&
           lock_type_is_barrier(path->key.domain);
}

static void add_contribution(struct map *by_thread, const struct scope *scope,
                             const struct contribution *each)
{
    struct activity_sums *const sums = MAP_GET(struct activity_sums, by_thread, each->thread);
    struct activity *const activity = &sums->activity;
    if (path_is_ordinary_task(each->path) && is_outermost(scope, each->path))
        net_totals_add(&sums->busy, each);
    if (each->ended)
        activity->count += (double)each->ended->totals.count;
    if (each->open) {
        activity->open_count = amount_add(activity->open_count, each->open->count);
        if (path_is_ordinary_task(each->path))
            activity->current = each->open;
    }
}

/* If no task is filtered out, the sums in the slices of history are enough, and much faster. */
static void add_slices(struct map *by_thread, const struct process *process, struct period period)
{
    const size_t end = process_intervals_until(process, period.to_ns);
    for (size_t i = process_intervals_until(process, period.from_ns); i < end; i++) {
        VEC_EACH (slice, &process->history.items[i].changes.slices) {
            const struct thread *const thread = process_thread(process, slice->thread);
            struct activity_sums *const sums = MAP_GET(struct activity_sums, by_thread, thread);
            totals_add(&sums->busy.at_end, &slice->busy);
            sums->activity.count += (double)slice->task_count;
        }
    }
}

static void add_times(struct activity *activity, const struct totals *busy, int64_t from_ns,
                      int64_t covered_ns)
{
    const struct thread_state *const now = activity->thread;
    const struct snapshot *const before = process_at(activity->process, from_ns);
    const struct thread_state *const then = before ? snapshot_thread(before, now->id) : NULL;
    const struct split split = totals_split(busy);
    const int64_t begin_ns = MAX(now->begin_ns, before ? before->until_ns : 0);

    activity->had_standby = activity->snapshot->standby_ns > (before ? before->standby_ns : 0);
    activity->busy_ns = (double)busy->sum_ns;
    activity->busy_cpu_ns = split.is_known || !busy->sum_ns ? (double)split.cpu_ns : -1;
    activity->busy_ready_ns = (double)split.ready_ns;
    activity->life_ns =
        (double)MAX((now->end_ns ? now->end_ns : activity->snapshot->until_ns) - begin_ns, 0);
    activity->life_ns = MIN(activity->life_ns, (double)covered_ns);
    activity->cpu_ns = (double)process_cpu_ns(activity->process, now, from_ns);
    activity->ready_ns =
        now->knows_ready ? (double)amount_subtract(now->ready_ns, then ? then->ready_ns : 0) : -1;
}

/* A report asks about each of thousands of threads in turn, so one thread needs no search. */
static thread_rows rows_to_visit(const struct scope *scope, const struct process *process,
                                 const struct snapshot *snapshot)
{
    if (!scope->one_thread || scope->thread == EXITED_THREADS)
        return process_thread_rows(process, snapshot);
    thread_rows rows = {0};
    const struct thread_state *const state = snapshot_thread(snapshot, scope->thread);
    if (state && process_thread(process, state->id)->state.id == state->id)
        vec_push(&rows, state);
    return rows;
}

activities activity_of_threads(const struct window *window, const struct scope *scope)
{
    struct map by_thread = {0};
    const bool uses_slices = scope_has_all_names(scope) && !scope->one_thread;
    contributions tasks = contributions_of(
        window, scope, (struct contribution_options){.by_thread = true, .only_open = uses_slices});
    VEC_EACH (each, &tasks)
        if (scope_has_path(scope, each->path))
            add_contribution(&by_thread, scope, each);
    vec_free(&tasks);
    if (scope_has_all_names(scope) && window->session->catalog.has_kind[KIND_LOCK_WAIT]) {
        contributions waits = contributions_of(
            window, scope,
            (struct contribution_options){
                .facets = true, .by_thread = true, .is_wanted = is_barrier_between_tasks});
        VEC_EACH (wait, &waits)
            net_totals_add(&MAP_GET(struct activity_sums, &by_thread, wait->thread)->at_barriers,
                           wait);
        vec_free(&waits);
    }

    activities list = {0};
    const struct processes processes = scope_processes(window->session, scope);
    VEC_EACH (process, &processes) {
        const struct snapshot *const snapshot = process_at(*process, window->period.to_ns);
        if (!snapshot)
            continue;
        if (uses_slices)
            add_slices(&by_thread, *process, window->period);
        const int64_t covered_ns =
            snapshot->standby_ns
                ? scope_covered_ns(window, &(struct scope){.process = (*process)->identity.id})
                : TIME_MAX;
        thread_rows rows = rows_to_visit(scope, *process, snapshot);
        VEC_EACH (state, &rows) {
            const struct thread *const thread = process_thread(*process, (*state)->id);
            if (!scope_has_thread(scope, *state))
                continue;
            const struct activity_sums *const sums =
                MAP_GET(struct activity_sums, &by_thread, thread);
            const struct totals busy = net_totals_gain(&sums->busy);
            struct activity activity = sums->activity;
            activity.process = *process;
            activity.snapshot = snapshot;
            activity.thread = *state;
            activity.thread_count = 1;
            add_times(&activity, &busy, window->period.from_ns, covered_ns);
            activity.barrier_ns = (double)net_totals_gain(&sums->at_barriers).sum_ns;
            activity.busy_ns += activity.barrier_ns;
            vec_push(&list, activity);
        }
        vec_free(&rows);
    }
    map_free(&by_thread);
    return list;
}

double activity_process_cpu_ns(const struct window *window, const struct process *process)
{
    const struct snapshot *const now = process_at(process, window->period.to_ns);
    const struct snapshot *const then = process_at(process, window->period.from_ns);
    return now && now->knows_cpu ? (double)amount_subtract(now->cpu_ns, then ? then->cpu_ns : 0)
                                 : -1;
}

double activity_process_cores(const struct window *window, const struct process *process)
{
    const struct snapshot *const now = process_at(process, window->period.to_ns);
    const struct snapshot *const then = process_at(process, window->period.from_ns);
    if (!now || !now->knows_cpu || process->identity.folded_count)
        return -1;
    const int64_t life_ns = now->until_ns - (then ? then->until_ns : process->identity.begin_ns);
    return life_ns > 0 ? activity_process_cpu_ns(window, process) / (double)life_ns : -1;
}

activities activity_of_processes(const struct window *window, const struct scope *scope)
{
    activities threads = activity_of_threads(window, scope), sums = {0};
    size_t next = 0;
    VEC_EACH (process, &window->session->processes) {
        struct activity sum = {*process, scope_snapshot(window, scope, *process), .cpu_ns = -1,
                               .ready_ns = -1};
        if (!sum.snapshot)
            continue;
        while (next < threads.count && threads.items[next].process == *process)
            activity_add(&sum, &threads.items[next++]);
        if (sum.snapshot->knows_cpu)
            sum.cpu_ns = activity_process_cpu_ns(window, *process);
        vec_push(&sums, sum);
    }
    vec_free(&threads);
    return sums;
}

void activity_add(struct activity *sum, const struct activity *more)
{
    sum->busy_ns += more->busy_ns;
    sum->barrier_ns += more->barrier_ns;
    sum->count += more->count;
    sum->had_standby |= more->had_standby;
    sum->thread_count += more->thread_count;
    sum->open_count = amount_add(sum->open_count, more->open_count);
    if (more->ready_ns >= 0)
        sum->ready_ns = MAX(sum->ready_ns, 0) + more->ready_ns;
    if (more->cpu_ns >= 0)
        sum->cpu_ns = MAX(sum->cpu_ns, 0) + more->cpu_ns;
}

static bool has_outlasted_root(const struct thread *thread)
{
    MAP_EACH (const struct path_stats, each, &thread->tasks)
        if (warning_mask_has(each->warnings, WARNING_OUT_OF_ORDER_END) && !each->path->key.parent)
            return true;
    return false;
}

struct outside outside_of(const struct window *window, const struct scope *scope)
{
    const struct filter threads_only = {.threads =
                                            scope->filter ? scope->filter->threads : (globs){0}};
    activities threads =
        activity_of_threads(window, &(struct scope){scope->process, scope->one_thread,
                                                    scope->thread, .filter = &threads_only});
    struct outside outside = {.knows_cpu = true};
    VEC_EACH (thread, &threads) {
        if (thread->thread->id == EXITED_THREADS)
            continue;
        const double ns = MAX(thread->life_ns - (thread->busy_ns - thread->barrier_ns), 0);
        outside.total_ns = amount_add(outside.total_ns, (uint64_t)ns);
        outside.knows_cpu &=
            thread->cpu_ns >= 0 && thread->busy_cpu_ns >= 0 && !thread->had_standby;
        const double cpu_ns = CLAMP(thread->cpu_ns - thread->busy_cpu_ns, 0, ns);
        const double ready_ns = CLAMP(thread->ready_ns - thread->busy_ready_ns, 0, ns - cpu_ns);
        outside.cpu_ns = amount_add(outside.cpu_ns, (uint64_t)cpu_ns);
        if (thread->busy_cpu_ns >= 0 && !thread->had_standby)
            outside.ready_ns = amount_add(outside.ready_ns, (uint64_t)ready_ns);
    }
    vec_free(&threads);
    const struct processes processes = scope_processes(window->session, scope);
    VEC_EACH (process, &processes)
        outside.is_estimate |= has_outlasted_root(
            scope->one_thread ? process_thread(*process, scope->thread) : (*process)->all_threads);
    return outside;
}

const struct path outside_path = {
    .key = {.domain = "", .name = OUTSIDE_TITLE}, .task = &outside_path, .title = OUTSIDE_TITLE};

struct row outside_as_row(const struct window *window, const struct scope *scope)
{
    const struct outside outside = outside_of(window, scope);
    const struct totals totals = {
        .sum_ns = outside.total_ns,
        .measures = {.measured_ns = outside.knows_cpu ? outside.total_ns : 0,
                     .ready_ns = outside.ready_ns,
                     .blocked_ns = outside.total_ns - outside.cpu_ns - outside.ready_ns}};
    return (struct row){&outside_path,
                        .total_ns = totals.sum_ns,
                        .self_ns = totals.sum_ns,
                        .total = totals,
                        .self = totals,
                        .self_is_estimate = outside.is_estimate};
}
