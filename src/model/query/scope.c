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

bool scope_equals(const struct scope *a, const struct scope *b)
{
    return a->process == b->process && a->one_thread == b->one_thread && a->thread == b->thread &&
           a->domain == b->domain && a->text == b->text && a->filter == b->filter;
}

struct processes scope_processes(const struct session *session, const struct scope *scope)
{
    if (!scope->process)
        return (struct processes){session->processes.items, session->processes.count};
    struct process *const *const only = MAP_FIND(struct process *, &session->by_id, scope->process);
    return (struct processes){only, only != NULL};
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
           globs_accept(&scope->filter->threads, thread->name,
                        format_short("%d", thread->tid).text);
}

struct thread *scope_next_thread(const struct scope *scope, const struct process *process,
                                 const struct thread *after)
{
    if (scope->one_thread) {
        struct thread *const only =
            after ? NULL : MAP_FIND(struct thread, &process->threads, scope->thread);
        return only && scope_has_thread(scope, &only->state) ? only : NULL;
    }
    struct thread *thread = after ? map_next(after) : map_first(&process->threads);
    while (thread && !scope_has_thread(scope, &thread->state))
        thread = map_next(thread);
    return thread;
}

bool scope_has_thread_id(const struct scope *scope, const struct process *process, uint32_t id)
{
    if (scope->one_thread && scope->thread != EXITED_THREADS && scope->thread != id)
        return false;
    return scope_has_thread(scope, &process_thread(process, id)->state);
}

bool scope_has_all_names(const struct scope *scope)
{
    return !scope->domain && !scope->text &&
           !(scope->filter && (scope->filter->domains.count || scope->filter->tasks.count));
}

/* A screen's filter is a pattern, as for --task. Unless it has "!", a substring matches too. */
static bool text_accepts(const char *text, const char *domain, const char *name)
{
    return globs_accept(&(globs){&text, 1, 1}, name, NULL) ||
           (text[0] != '!' && (text_contains(name, text) || text_contains(domain, text)));
}

bool scope_has_name(const struct scope *scope, const char *domain, const char *name)
{
    if (scope->domain && scope->domain != domain)
        return false;
    if (scope->text && !text_accepts(scope->text, domain, name))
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
            scope_has_metadata(scope, task->path, metadata_text(task->metadata)));
}

open_tasks scope_narrow_open(const struct scope *scope, const open_tasks *tasks)
{
    const bool is_one_thread = scope->one_thread && scope->thread != EXITED_THREADS;
    return is_one_thread ? open_tasks_of_thread(tasks, scope->thread) : *tasks;
}

open_task_list scope_list_open(const struct window *window, const struct scope *scope,
                               const struct process *process)
{
    const struct snapshot *const snapshot = process_at(process, window->period.to_ns);
    const open_tasks tasks = snapshot ? scope_narrow_open(scope, &snapshot->open) : (open_tasks){0};
    open_task_list list = {0};
    VEC_EACH (task, &tasks)
        if (scope_has_open(scope, process, task))
            vec_push(&list, task);
    return list;
}

struct period scope_times(const struct window *window, const struct scope *scope)
{
    if (window->period.from_ns != WHOLE_LIFE)
        return window->period;

    struct period times = {TIME_MAX, 0};
    const struct processes processes = scope_processes(window->session, scope);
    VEC_EACH (process, &processes) {
        const struct snapshot *const last = process_at(*process, window->period.to_ns);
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
    int64_t max_ns = 0;
    bool all_stood_by = true;
    const struct processes processes = scope_processes(window->session, scope);
    VEC_EACH (process, &processes) {
        const struct snapshot *const last = process_at(*process, window->period.to_ns);
        const struct snapshot *const first = process_at(*process, window->period.from_ns);
        if (!last || last == first)
            continue;
        const uint64_t standby_ns =
            amount_subtract(last->standby_ns, first ? first->standby_ns : 0);
        const int64_t from_ns = first ? first->until_ns : (*process)->identity.begin_ns;
        all_stood_by &= standby_ns > 0;
        max_ns = MAX(max_ns, (int64_t)amount_subtract((uint64_t)MAX(last->until_ns - from_ns, 0),
                                                      standby_ns));
    }
    return all_stood_by && max_ns ? MIN(max_ns, times.to_ns - times.from_ns)
                                  : times.to_ns - times.from_ns;
}
