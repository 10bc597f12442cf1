#include "model/scope.h"

#include <fnmatch.h>

#include "util/units.h"

static bool globs_accept(const globs *list, const char *text, const char *other_text)
{
    bool selective = false, selected = false;
    VEC_EACH (glob, list) {
        const bool excludes = **glob == '!';
        const char *const pattern = *glob + excludes;
        /* Equality first, so that a C++ name with brackets can be given as it is. */
        const bool matches = strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0 ||
                             (other_text && strcmp(pattern, other_text) == 0);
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

bool scope_has_thread(const struct scope *scope, const struct thread_state *thread)
{
    if (scope->one_thread && scope->thread != thread->id)
        return false;
    return !scope->filter || !scope->filter->threads.count ||
           globs_accept(&scope->filter->threads, thread->name, format_word("%d", thread->tid).text);
}

bool scope_has_name(const struct scope *scope, const char *domain, const char *name)
{
    if (scope->domain && scope->domain != domain)
        return false;
    if (scope->text && !strcasestr(name, scope->text) && !strcasestr(domain, scope->text))
        return false;
    return !scope->filter || (globs_accept(&scope->filter->domains, domain, NULL) &&
                              globs_accept(&scope->filter->tasks, name, NULL));
}

bool scope_has_path(const struct scope *scope, const struct path *path)
{
    return scope_has_name(scope, path->key.domain, path->key.name);
}

bool scope_has_open(const struct scope *scope, const struct process *process,
                    const struct open_task *task)
{
    return task->path->key.kind != KIND_EVENT && scope_has_path(scope, task->path) &&
           scope_has_thread(scope, &process_thread(process, task->thread)->state);
}

struct visitor {
    const struct scope *scope;
    void (*visit)(void *context, const struct share *share);
    void *context;
};

static void visit_open(const struct visitor *visitor, const struct process *process,
                       const struct snapshot *snapshot, bool is_at_end)
{
    const struct thread *thread = NULL;
    bool wanted = false;
    VEC_EACH (task, &snapshot->open) {
        if (!thread || thread->state.id != task->thread) {
            thread = process_thread(process, task->thread);
            wanted = scope_has_thread(visitor->scope, &thread->state);
        }
        struct share share = {.process = process, .thread = thread, .path = task->path};
        *(is_at_end ? &share.open : &share.was_open) = task;
        if (wanted && task->path->key.kind != KIND_EVENT)
            visitor->visit(visitor->context, &share);
    }
}

static void visit_process(const struct visitor *visitor, const struct session *session,
                          const struct process *process)
{
    const struct snapshot *const first = process_at(process, session->window.from_ns);
    const struct snapshot *const last = process_at(process, session->window.to_ns);
    if (!last)
        return;

    MAP_EACH (const struct thread, thread, &process->threads) {
        if (!scope_has_thread(visitor->scope, &thread->state))
            continue;
        MAP_EACH (const struct cell, cell, &thread->cells)
            visitor->visit(visitor->context,
                           &(struct share){process, thread, cell->path, .cell = cell,
                                           .stats = session_stats(session, cell)});
    }
    visit_open(visitor, process, last, true);
    if (first)
        visit_open(visitor, process, first, false);
}

void scope_visit(const struct session *session, const struct scope *scope,
                 void (*visit)(void *context, const struct share *share), void *context)
{
    const struct visitor visitor = {scope, visit, context};
    const struct process *const only = session_process(session, scope->process);
    if (scope->process && only)
        visit_process(&visitor, session, only);
    if (!scope->process)
        VEC_EACH (process, &session->processes)
            visit_process(&visitor, session, *process);
}

double share_ns(const struct share *share)
{
    if (share->cell)
        return (double)share->stats->sum_ns;
    return share->open ? (double)share->open->age_ns : -(double)share->was_open->age_ns;
}

struct window scope_times(const struct session *session, const struct scope *scope)
{
    if (session->window.from_ns != WHOLE_LIFE)
        return session->window;

    struct window times = {TIME_MAX, 0};
    VEC_EACH (process, &session->processes) {
        const struct snapshot *const last =
            scope_has_process(scope, *process) ? process_at(*process, session->window.to_ns) : NULL;
        if (last) {
            times.from_ns = MIN(times.from_ns, (*process)->identity.begin_ns);
            times.to_ns = MAX(times.to_ns, last->until_ns);
        }
    }
    times.from_ns = MIN(times.from_ns, times.to_ns);
    return times;
}
