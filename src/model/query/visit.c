#include "model/query/visit.h"

struct visitor {
    const struct window *window;
    const struct scope *scope;
    unsigned visiting;
    contribution_visitor *visit;
    ended_visitor *visit_ended;
    void *context;
    path_test *is_wanted_path; /* or null */
};

static bool is_wanted(const struct visitor *visitor, const struct path *path)
{
    return path_is_facet(path) == ((visitor->visiting & VISIT_FACETS) != 0);
}

static const struct map *stats_map_of(const struct visitor *visitor, const struct thread *thread)
{
    return visitor->visiting & VISIT_FACETS ? &thread->facets : &thread->tasks;
}

static void visit_open(const struct visitor *visitor, const struct process *process,
                       const struct snapshot *snapshot, bool is_at_end)
{
    const struct scope *const scope = visitor->scope;
    const open_tasks *const tasks =
        visitor->visiting & VISIT_FACETS ? &snapshot->open_facets : &snapshot->open;
    const bool is_one_thread = scope->one_thread && scope->thread != EXITED_THREADS;
    const struct thread *thread = NULL;
    bool wanted = false;
    VEC_EACH (task, tasks) {
        /* A report asks for each of thousands of threads in turn, so the others must cost little.
         */
        if (is_one_thread && task->thread != scope->thread)
            continue;
        if (!thread || thread->state.id != task->thread) {
            thread = process_thread(process, task->thread);
            wanted = scope_has_thread(scope, &thread->state);
        }
        struct contribution contribution = {.process = process,
                                            .thread = thread,
                                            .path = task->path,
                                            .totals = open_task_totals(task)};
        *(is_at_end ? &contribution.open : &contribution.was_open) = task;
        if (wanted && !path_kind(task->path)->may_be_instant)
            visitor->visit(visitor->context, &contribution);
    }
}

static void visit_summed_paths(const struct visitor *visitor, const struct process *process)
{
    const struct map *const summed =
        window_is_life(visitor->window) ? NULL : window_process_stats(visitor->window, process);
    MAP_EACH (const struct path_stats, path_stats, stats_map_of(visitor, process->all_threads)) {
        const struct stats *const stats =
            summed ? MAP_FIND(struct stats, summed, path_stats->path) : &path_stats->life;
        visitor->visit(visitor->context, &(struct contribution){
                                             process, NULL, path_stats->path, path_stats,
                                             .totals = stats ? stats->totals : (struct totals){0}});
    }
    /* These add nothing but their metadata. */
    VEC_EACH (path_stats, &process->with_metadata)
        if (is_wanted(visitor, (*path_stats)->path))
            visitor->visit(visitor->context,
                           &(struct contribution){process, NULL, (*path_stats)->path,
                                                  .path_stats = *path_stats});
}

static void visit_paths(const struct visitor *visitor, const struct process *process)
{
    SCOPE_EACH_THREAD (thread, visitor->scope, process) {
        if (!map_count(stats_map_of(visitor, thread)))
            continue;
        const thread_totals *const totals = window_thread_totals(visitor->window, process, thread);
        MAP_EACH (const struct path_stats, path_stats, stats_map_of(visitor, thread))
            visitor->visit(visitor->context,
                           &(struct contribution){process, thread, path_stats->path, path_stats,
                                                  .totals = *window_totals(totals, path_stats)});
    }
}

static void visit_few_paths(const struct visitor *visitor, const struct process *process)
{
    MAP_EACH (const struct path_stats, sum, stats_map_of(visitor, process->all_threads)) {
        if (!visitor->is_wanted_path(visitor->context, sum->path))
            continue;
        SCOPE_EACH_THREAD (thread, visitor->scope, process) {
            const struct path_stats *const path_stats =
                MAP_FIND(struct path_stats, stats_map_of(visitor, thread), sum->path);
            if (!path_stats)
                continue;
            const thread_totals *const totals =
                window_thread_totals(visitor->window, process, thread);
            visitor->visit(visitor->context,
                           &(struct contribution){process, thread, path_stats->path, path_stats,
                                                  .totals = *window_totals(totals, path_stats)});
        }
    }
}

void visit_few_contributions(const struct window *window, const struct scope *scope,
                             unsigned visiting, path_test *is_wanted_path,
                             contribution_visitor *visit, void *context)
{
    const struct visitor visitor = {window, scope, visiting, visit, NULL, context, is_wanted_path};
    const struct processes processes = scope_processes(window->session, scope);
    VEC_EACH (each, &processes) {
        const struct process *const process = *each;
        const struct snapshot *const first = process_at(process, window->period.from_ns);
        const struct snapshot *const last = process_at(process, window->period.to_ns);
        if (!last)
            continue;
        if (visiting & VISIT_MERGED && process->all_threads && scope_has_all_threads(scope))
            visit_summed_paths(&visitor, process);
        else if (is_wanted_path && process->all_threads)
            visit_few_paths(&visitor, process);
        else if (!(visiting & VISIT_ONLY_OPEN))
            visit_paths(&visitor, process);
        visit_open(&visitor, process, last, true);
        if (first)
            visit_open(&visitor, process, first, false);
    }
}

void visit_contributions(const struct window *window, const struct scope *scope, unsigned visiting,
                         contribution_visitor *visit, void *context)
{
    visit_few_contributions(window, scope, visiting, NULL, visit, context);
}

static void visit_lives(const struct visitor *visitor, const struct thread *thread)
{
    MAP_EACH (const struct path_stats, path_stats, stats_map_of(visitor, thread))
        visitor->visit_ended(visitor->context, path_stats->path, &path_stats->life);
}

static void visit_changes(void *context, struct unpacker change)
{
    const struct visitor *const visitor = context;
    while (unpack_change(&change))
        if (is_wanted(visitor, change.path))
            visitor->visit_ended(visitor->context, change.path, &change.stats);
}

/* Keeping each thread's histograms up with the window would cost more than reading history. */
static void visit_thread_ended(struct visitor *visitor, const struct process *process,
                               const struct thread *thread)
{
    const struct period period = visitor->window->period;
    if (window_is_life(visitor->window)) {
        visit_lives(visitor, thread);
        return;
    }
    const size_t end = process_intervals_until(process, period.to_ns);
    for (size_t i = process_intervals_until(process, period.from_ns); i < end; i++)
        process_visit_slices(process, &process->history.items[i], thread, visit_changes, visitor);
}

static void visit_process_ended(struct visitor *visitor, const struct process *process)
{
    const struct window *const window = visitor->window;
    const bool has_all_threads = scope_has_all_threads(visitor->scope);
    if (has_all_threads && !window_is_life(window)) {
        MAP_EACH (const struct stats, stats, window_process_stats(window, process)) {
            const struct path *const path = *(const struct path *const *)map_key(stats);
            if (is_wanted(visitor, path))
                visitor->visit_ended(visitor->context, path, stats);
        }
    } else if (has_all_threads && process->all_threads) {
        visit_lives(visitor, process->all_threads);
    } else {
        SCOPE_EACH_THREAD (thread, visitor->scope, process)
            visit_thread_ended(visitor, process, thread);
    }
}

void visit_ended(const struct window *window, const struct scope *scope, unsigned visiting,
                 ended_visitor *visit, void *context)
{
    struct visitor visitor = {window, scope, visiting, .visit_ended = visit, .context = context};
    const struct processes processes = scope_processes(window->session, scope);
    VEC_EACH (process, &processes)
        visit_process_ended(&visitor, *process);
}

struct open_lister {
    const struct scope *scope;
    open_task_list list;
};

static void list_if_in_scope(void *context, const struct contribution *contribution)
{
    struct open_lister *const lister = context;
    if (scope_has_open(lister->scope, contribution->process, contribution->open))
        vec_push(&lister->list, contribution->open);
}

open_task_list visit_list_open(const struct window *window, const struct scope *scope,
                               const struct process *process)
{
    struct open_lister lister = {.scope = scope};
    const struct snapshot *const snapshot = process_at(process, window->period.to_ns);
    if (snapshot)
        visit_open(&(struct visitor){window, scope, .visit = list_if_in_scope, .context = &lister},
                   process, snapshot, true);
    return lister.list;
}
