#include "model/query/scope.h"

#include "util/text.h"
#include "util/units.h"

static bool globs_accept(const globs *list, const char *text, const char *other_text)
{
    bool selective = false, selected = false;
    VEC_EACH (glob, list) {
        const bool excludes = **glob == '!';
        const char *const pattern = *glob + excludes;

        const bool matches =
            glob_matches(pattern, text) || (other_text && strcmp(pattern, other_text) == 0);
        if (excludes && matches)
            return false;
        selective |= !excludes;
        selected |= matches;
    }
    return selected || !selective;
}

bool scope_has_process(const struct scope *scope, const struct process *process)
{
    return !scope->process || scope->process == process->identity.id;
}

const struct snapshot *scope_snapshot(const struct window *window, const struct scope *scope,
                                      const struct process *process)
{
    return scope_has_process(scope, process) ? process_at(process, window->period.to_ns) : NULL;
}

bool scope_has_all_threads(const struct scope *scope)
{
    return !scope->one_thread && !(scope->filter && scope->filter->threads.count);
}

bool scope_has_thread(const struct scope *scope, const struct thread_state *thread)
{
    if (scope->one_thread && scope->thread != thread->id)
        return false;
    return !scope->filter || !scope->filter->threads.count ||
           globs_accept(&scope->filter->threads, thread->name, format_word("%d", thread->tid).text);
}

bool scope_has_thread_id(const struct scope *scope, const struct process *process, uint32_t id)
{
    /* A report asks this of every thread for every thread, so it is worth sparing the look-up. */
    if (scope->one_thread && scope->thread != EXITED_THREADS && scope->thread != id)
        return false;
    return scope_has_thread(scope, &process_thread(process, id)->state);
}

bool scope_has_name(const struct scope *scope, const char *domain, const char *name)
{
    if (scope->domain && scope->domain != domain)
        return false;
    if (scope->text && !text_contains(name, scope->text) && !text_contains(domain, scope->text))
        return false;
    return !scope->filter || (globs_accept(&scope->filter->domains, domain, NULL) &&
                              globs_accept(&scope->filter->tasks, name, NULL));
}

bool scope_has_path(const struct scope *scope, const struct path *path)
{
    return scope_has_name(scope, path->key.domain, path->key.name);
}

bool scope_has_metadata(const struct scope *scope, const struct path *path, const char *metadata)
{
    struct scope without_text = *scope;
    without_text.text = NULL;
    return scope->text && metadata && text_contains(metadata, scope->text) &&
           scope_has_path(&without_text, path);
}

bool scope_has_open(const struct scope *scope, const struct process *process,
                    const struct open_task *task)
{
    return !path_kind(task->path)->may_be_instant &&
           scope_has_thread_id(scope, process, task->thread) &&
           (scope_has_path(scope, task->path) ||
            scope_has_metadata(scope, task->path, task->metadata));
}

struct visitor {
    const struct scope *scope;
    void (*visit)(void *context, const struct contribution *contribution);
    ended_visitor *visit_ended;
    void *context;
    bool facets;
};

static const struct map *tallies_of(const struct visitor *visitor, const struct thread *thread)
{
    return visitor->facets ? &thread->facets : &thread->tallies;
}

static void visit_if_wanted(const struct visitor *visitor, const struct path *path,
                            const struct stats *stats)
{
    if (path_is_facet(path) == visitor->facets)
        visitor->visit_ended(visitor->context, path, stats);
}

static void visit_processes(const struct window *window, const struct visitor *visitor,
                            void (*each)(const struct visitor *, const struct window *,
                                         const struct process *))
{
    const struct process *const only = session_process(window->session, visitor->scope->process);
    if (visitor->scope->process && only)
        each(visitor, window, only);
    if (!visitor->scope->process)
        VEC_EACH (process, &window->session->processes)
            each(visitor, window, *process);
}

static void visit_open(const struct visitor *visitor, const struct process *process,
                       const struct snapshot *snapshot, bool is_at_end)
{
    const struct thread *thread = NULL;
    bool wanted = false;
    const open_tasks *const tasks = visitor->facets ? &snapshot->open_facets : &snapshot->open;
    VEC_EACH (task, tasks) {
        if (!thread || thread->state.id != task->thread) {
            thread = process_thread(process, task->thread);
            wanted = scope_has_thread(visitor->scope, &thread->state);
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

static void visit_process(const struct visitor *visitor, const struct window *window,
                          const struct process *process)
{
    const struct snapshot *const first = process_at(process, window->period.from_ns);
    const struct snapshot *const last = process_at(process, window->period.to_ns);
    if (!last)
        return;
    const struct window_sums *const sums = window_sums_of(window, process);

    MAP_EACH (const struct thread, thread, &process->threads) {
        if (!scope_has_thread(visitor->scope, &thread->state))
            continue;
        MAP_EACH (const struct tally, tally, tallies_of(visitor, thread))
            visitor->visit(visitor->context,
                           &(struct contribution){process, thread, tally->path, .tally = tally,
                                                  .totals = *window_totals(sums, tally)});
    }
    visit_open(visitor, process, last, true);
    if (first)
        visit_open(visitor, process, first, false);
}

void scope_visit(const struct window *window, const struct scope *scope,
                 void (*visit)(void *context, const struct contribution *contribution),
                 void *context)
{
    visit_processes(window, &(struct visitor){scope, .visit = visit, .context = context},
                    visit_process);
}

static void visit_lives(const struct visitor *visitor, const struct process *process)
{
    MAP_EACH (const struct thread, thread, &process->threads) {
        if (!scope_has_thread(visitor->scope, &thread->state))
            continue;
        MAP_EACH (const struct tally, tally, tallies_of(visitor, thread)) {
            stats_prefetch(&tally_ahead(tally)->life);
            visitor->visit_ended(visitor->context, tally->path, &tally->life);
        }
    }
}

static void visit_interval(const struct visitor *visitor, const struct process *process,
                           const struct interval *interval)
{
    VEC_EACH (slice, &interval->changes.slices) {
        if (!scope_has_thread_id(visitor->scope, process, slice->thread))
            continue;
        struct unpacker change =
            unpacker_of_slice(&process->pool->unpacking, &interval->changes, slice);
        while (unpack_change(&change))
            visit_if_wanted(visitor, change.path, &change.stats);
    }
}

/* Keeping each thread's histograms up with the window would cost more than reading history. */
static void visit_process_ended(const struct visitor *visitor, const struct window *window,
                                const struct process *process)
{
    if (window_is_life(window)) {
        visit_lives(visitor, process);
    } else if (scope_has_all_threads(visitor->scope)) {
        MAP_EACH (const struct stats, stats, &window_sums_of(window, process)->pooled)
            visit_if_wanted(visitor, *(const struct path *const *)map_key(stats), stats);
    } else {
        VEC_EACH (interval, &process->history)
            if (period_has(window->period, interval->snapshot.time_ns))
                visit_interval(visitor, process, interval);
    }
}

void scope_visit_ended(const struct window *window, const struct scope *scope, ended_visitor *visit,
                       void *context)
{
    visit_processes(window, &(struct visitor){scope, .visit_ended = visit, .context = context},
                    visit_process_ended);
}

void scope_visit_facets(const struct window *window, const struct scope *scope,
                        void (*visit)(void *context, const struct contribution *contribution),
                        void *context)
{
    visit_processes(window,
                    &(struct visitor){scope, .visit = visit, .context = context, .facets = true},
                    visit_process);
}

void scope_visit_ended_facets(const struct window *window, const struct scope *scope,
                              ended_visitor *visit, void *context)
{
    visit_processes(
        window, &(struct visitor){scope, .visit_ended = visit, .context = context, .facets = true},
        visit_process_ended);
}

double contribution_ns(const struct contribution *contribution)
{
    return (contribution->was_open ? -1 : 1) * (double)contribution->totals.sum_ns;
}

struct period scope_times(const struct window *window, const struct scope *scope)
{
    if (window->period.from_ns != WHOLE_LIFE)
        return window->period;

    struct period times = {TIME_MAX, 0};
    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const last =
            scope_has_process(scope, *process) ? process_at(*process, window->period.to_ns) : NULL;
        if (last) {
            times.from_ns = MIN(times.from_ns, (*process)->identity.begin_ns);
            times.to_ns = MAX(times.to_ns, last->until_ns);
        }
    }
    times.from_ns = MIN(times.from_ns, times.to_ns);
    return times;
}

int64_t scope_covered_ns(const struct window *window, const struct scope *scope)
{
    const struct period times = scope_times(window, scope);
    int64_t most_ns = 0;
    bool all_stood_by = true;
    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const last = scope_snapshot(window, scope, *process);
        const struct snapshot *const first = process_at(*process, window->period.from_ns);
        if (!last || last == first)
            continue;
        const uint64_t standby_ns =
            amount_subtract(last->standby_ns, first ? first->standby_ns : 0);
        const int64_t from_ns = first ? first->until_ns : (*process)->identity.begin_ns;
        all_stood_by &= standby_ns > 0;
        most_ns = MAX(most_ns, (int64_t)amount_subtract((uint64_t)MAX(last->until_ns - from_ns, 0),
                                                        standby_ns));
    }
    return all_stood_by && most_ns ? MIN(most_ns, times.to_ns - times.from_ns)
                                   : times.to_ns - times.from_ns;
}
