#include "model/query/activity.h"

#include "model/query/locks.h"
#include "model/query/row.h"
#include "model/query/visit.h"

struct activity_builder {
    const struct scope *scope;
    struct map by_thread; /* struct activity_sums */
};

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

static void take_contribution(void *context, const struct contribution *contribution)
{
    struct activity_builder *const builder = context;
    if (!scope_has_path(builder->scope, contribution->path))
        return;

    struct activity_sums *const sums =
        MAP_GET(struct activity_sums, &builder->by_thread, contribution->thread);
    struct activity *const activity = &sums->activity;
    if (path_is_work(contribution->path) && is_outermost(builder->scope, contribution->path))
        net_totals_add(&sums->busy, &contribution->totals, contribution->was_open);
    if (contribution->path_stats)
        activity->count += (double)contribution->totals.count;
    if (contribution->open) {
        activity->open_count = amount_add(activity->open_count, contribution->open->count);
        if (path_is_work(contribution->path))
            activity->current = contribution->open;
    }
}

/* A wait inside a task is already in that task's time. */
static bool is_barrier_between_tasks(void *context, const struct path *path)
{
    (void)context;
    return path->key.kind == KIND_LOCK_WAIT && !path->task &&
           lock_type_is_barrier(path->key.domain);
}

static void take_barrier(void *context, const struct contribution *contribution)
{
    struct activity_builder *const builder = context;
    if (is_barrier_between_tasks(NULL, contribution->path))
        net_totals_add(
            &MAP_GET(struct activity_sums, &builder->by_thread, contribution->thread)->at_barriers,
            &contribution->totals, contribution->was_open);
}

/* If no task is filtered out, the sums in the slices of history are enough, and much faster. */
static void take_slices(struct activity_builder *builder, const struct process *process,
                        struct period period)
{
    const size_t end = process_intervals_until(process, period.to_ns);
    for (size_t i = process_intervals_until(process, period.from_ns); i < end; i++) {
        VEC_EACH (slice, &process->history.items[i].changes.slices) {
            const struct thread *const thread = process_thread(process, slice->thread);
            struct activity_sums *const sums =
                MAP_GET(struct activity_sums, &builder->by_thread, thread);
            net_totals_add(&sums->busy, &slice->busy, false);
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

activities activity_of_threads(const struct window *window, const struct scope *scope)
{
    struct activity_builder builder = {.scope = scope};
    activities list = {0};
    const bool uses_slices = scope_has_all_names(scope) && !scope->one_thread;
    visit_contributions(window, scope, uses_slices ? VISIT_ONLY_OPEN : VISIT_TASKS,
                        take_contribution, &builder);
    if (scope_has_all_names(scope) && window->session->catalog.has_kind[KIND_LOCK_WAIT])
        visit_few_contributions(window, scope, VISIT_FACETS, is_barrier_between_tasks, take_barrier,
                                &builder);

    const struct processes processes = scope_processes(window->session, scope);
    VEC_EACH (process, &processes) {
        const struct snapshot *const snapshot = process_at(*process, window->period.to_ns);
        if (!snapshot)
            continue;
        if (uses_slices)
            take_slices(&builder, *process, window->period);
        const int64_t covered_ns =
            snapshot->standby_ns
                ? scope_covered_ns(window, &(struct scope){.process = (*process)->identity.id})
                : TIME_MAX;
        thread_rows rows = process_thread_rows(*process, snapshot);
        VEC_EACH (state, &rows) {
            const struct thread *const thread = process_thread(*process, (*state)->id);
            if (!scope_has_thread(scope, *state))
                continue;
            const struct activity_sums *const sums =
                MAP_GET(struct activity_sums, &builder.by_thread, thread);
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
    map_free(&builder.by_thread);
    return list;
}

double activity_process_cpu_ns(const struct window *window, const struct process *process)
{
    const struct snapshot *const now = process_at(process, window->period.to_ns);
    const struct snapshot *const then = process_at(process, window->period.from_ns);
    return now && now->knows_cpu ? (double)amount_subtract(now->cpu_ns, then ? then->cpu_ns : 0)
                                 : -1;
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
