#include "model/query/holders.h"

const struct thread_state *thread_mutex_holder(const struct snapshot *snapshot,
                                               const struct thread_state *thread)
{
    for (size_t i = 0; thread->holder_tid && i < snapshot->threads.count; i++) {
        const struct thread_state *const other = &snapshot->threads.items[i];
        if (other->tid == thread->holder_tid && !other->end_ns)
            return other;
    }
    return NULL;
}

const struct open_task *thread_current_task(const struct snapshot *snapshot,
                                            const struct thread_state *thread)
{
    const struct open_task *innermost = NULL;
    const open_tasks tasks = open_tasks_of_thread(&snapshot->open, thread->id);
    VEC_EACH (task, &tasks)
        if (path_is_work(task->path))
            innermost = task;
    return innermost;
}

const char *thread_task_title(const struct snapshot *snapshot, const struct thread_state *thread)
{
    const struct open_task *const task = thread_current_task(snapshot, thread);
    if (task)
        return task->path->title;
    return snapshot->standby_ns ? "an unknown task (one begun in standby is not seen)" : "no task";
}

char *thread_describe_holder(const struct snapshot *snapshot, const struct thread_state *thread)
{
    const struct thread_state *const holder = thread_mutex_holder(snapshot, thread);
    if (!holder)
        return thread->holder_tid ? xprintf("held by thread %d", thread->holder_tid) : NULL;
    return xprintf("held by %s (%d), in %s", holder->name, holder->tid,
                   thread_task_title(snapshot, holder));
}

/* Counts the waits of a snapshot by the text that describes their holder. */
static void count_holders(struct map *holders, const struct scope *scope, const struct table *table,
                          const struct path *row_path, const struct snapshot *snapshot)
{
    VEC_EACH (thread, &snapshot->threads) {
        if (!thread->holder_tid || !thread->stack || !scope_has_thread(scope, thread))
            continue;
        const struct path *const task = thread->stack->task;
        if ((task ? table_row_path(table, task) : NULL) != row_path)
            continue;
        char *const text = thread_describe_holder(snapshot, thread);
        ++*(size_t *)map_get(holders, text, strlen(text), sizeof(size_t));
        free(text);
    }
}

char *row_describe_holder(const struct window *window, const struct scope *scope,
                          const struct table *table, const struct path *row_path)
{
    struct map holders = {0};
    VEC_EACH (process, &window->session->processes)
        if (scope_has_process(scope, *process))
            VEC_EACH (interval, &(*process)->history)
                if (period_has(window->period, interval->snapshot.time_ns))
                    count_holders(&holders, scope, table, row_path, &interval->snapshot);

    const size_t *commonest = NULL;
    MAP_EACH (const size_t, seen, &holders)
        if (!commonest || *seen > *commonest)
            commonest = seen;
    char *const text = commonest ? xstrcopy(map_key(commonest)) : NULL;
    map_free(&holders);
    return text;
}
