#include "model/query/contributions.h"

struct contribution_search {
    const struct window *window;
    const struct scope *scope;
    struct contribution_options options;
    const struct process *process;
    contributions list;
};

static bool is_wanted(const struct contribution_search *search, const struct path *path)
{
    return !search->options.is_wanted || search->options.is_wanted(search->options.context, path);
}

static const struct map *paths_of(const struct contribution_search *search,
                                  const struct thread *thread)
{
    return search->options.facets ? &thread->facets : &thread->tasks;
}

/* Adds the thread's paths from `first` up to `end`, which may both be null. */
static void add_paths(struct contribution_search *search, struct thread *thread,
                      const struct path_stats *first, const struct path_stats *end)
{
    const window_sums *const sums =
        first ? window_sums_of(search->window, search->process, thread, !search->options.by_thread)
              : NULL;
    for (const struct path_stats *each = first; each != end; each = map_next(each))
        if (is_wanted(search, each->path))
            vec_push(&search->list, (struct contribution){search->process, thread, each->path, each,
                                                          .ended = window_stats(sums, each)});
}

static void add_ended(struct contribution_search *search)
{
    struct thread *const all = search->process->all_threads;
    if (!search->options.by_thread && scope_has_all_threads(search->scope)) {
        add_paths(search, all, map_first(paths_of(search, all)), NULL);
        return;
    }
    if (!search->options.is_wanted || search->scope->one_thread) {
        SCOPE_EACH_THREAD (thread, search->scope, search->process)
            add_paths(search, thread, map_first(paths_of(search, thread)), NULL);
        return;
    }
    MAP_EACH (const struct path_stats, sum, paths_of(search, all)) {
        if (!is_wanted(search, sum->path))
            continue;
        SCOPE_EACH_THREAD (thread, search->scope, search->process) {
            const struct path_stats *const own =
                MAP_FIND(struct path_stats, paths_of(search, thread), sum->path);
            if (own)
                add_paths(search, thread, own, map_next(own));
        }
    }
}

static void add_open(struct contribution_search *search, const struct snapshot *snapshot,
                     bool is_at_end)
{
    const open_tasks tasks = scope_narrow_open(
        search->scope, search->options.facets ? &snapshot->open_facets : &snapshot->open);
    VEC_EACH (task, &tasks) {
        const struct thread *const thread = process_thread(search->process, task->thread);
        if (!path_kind(task->path)->may_be_instant && is_wanted(search, task->path) &&
            scope_has_thread(search->scope, &thread->state))
            vec_push(&search->list, (struct contribution){search->process, thread, task->path,
                                                          .open = is_at_end ? task : NULL,
                                                          .was_open = is_at_end ? NULL : task});
    }
}

contributions contributions_of(const struct window *window, const struct scope *scope,
                               struct contribution_options options)
{
    struct contribution_search search = {window, scope, .options = options};
    const struct processes processes = scope_processes(window->session, scope);
    VEC_EACH (process, &processes) {
        const struct snapshot *const first = process_at(*process, window->period.from_ns);
        const struct snapshot *const last = process_at(*process, window->period.to_ns);
        search.process = *process;
        if (last && !options.only_open)
            add_ended(&search);
        if (last)
            add_open(&search, last, true);
        if (first)
            add_open(&search, first, false);
    }
    return search.list;
}
