#include "model/query/hangs.h"

#include "model/query/locks.h"

const struct snapshot *process_last_threads(const struct process *process,
                                            const struct snapshot *snapshot)
{
    const struct snapshot *const alive = process_last_alive(process, snapshot);
    return alive ? alive : snapshot;
}

/* Walks from each thread to its holder, and so on. A walk that meets itself has found a cycle. */
thread_rows deadlock_find_cycles(const struct snapshot *snapshot)
{
    thread_rows cycles = {0};
    const struct thread_state *const threads = snapshot->threads.items;
    size_t *const reached_by = xzalloc(snapshot->threads.count, sizeof *reached_by);
    for (size_t walk = 1; walk <= snapshot->threads.count; walk++) {
        const struct thread_state *thread = &threads[walk - 1];
        for (; thread && !reached_by[thread - threads];
             thread = thread_mutex_holder(snapshot, thread))
            reached_by[thread - threads] = walk;
        if (thread && reached_by[thread - threads] == walk)
            vec_push(&cycles, thread);
    }
    free(reached_by);
    return cycles;
}

const struct thread_state *thread_last_holder(const struct snapshot *snapshot,
                                              const struct thread_state *thread)
{
    enum { MAX_CHAIN = 16 };
    for (int i = 0; i < MAX_CHAIN; i++) {
        const struct thread_state *const holder = thread_mutex_holder(snapshot, thread);
        if (!holder)
            return thread;
        thread = holder;
    }
    return NULL;
}

static bool is_inside(const struct open_task *task, const struct open_task *outer)
{
    for (const struct path *path = task->path->key.parent; path; path = path->key.parent)
        if (path == outer->path)
            return task->thread == outer->thread && path_kind(task->path)->nests;
    return false;
}

void open_entries_add(open_entries *entries, const struct wait_survey *waits,
                      const struct scope *scope, const struct process *process)
{
    const struct snapshot *const snapshot = process_at(process, waits->window->period.to_ns);
    const size_t first = entries->count;
    const struct open_task *stuck = NULL;
    VEC_EACH (task, &snapshot->open) {
        const bool is_stuck = open_task_is_stuck(waits, task);
        if (is_stuck && path_kind(task->path)->nests)
            stuck = task;
        if (!scope_has_open(scope, process, task))
            continue;
        const bool is_hang = is_stuck || (stuck && is_inside(task, stuck));
        const char *metadata = metadata_text(task->metadata);
        /* The innermost task of a hang replaces the tasks around it. */
        while (is_hang && entries->count > first && is_inside(task, vec_last(entries)->task)) {
            metadata = metadata ? metadata : vec_last(entries)->metadata;
            entries->count--;
        }
        vec_push(entries, (struct open_entry){process, snapshot, task, metadata, is_hang});
    }
}
