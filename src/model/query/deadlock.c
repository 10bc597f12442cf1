#include "model/query/deadlock.h"

const struct thread_state *deadlock_holder(const struct snapshot *snapshot,
                                           const struct thread_state *thread)
{
    for (size_t i = 0; thread->holder_tid && i < snapshot->threads.count; i++) {
        const struct thread_state *const other = &snapshot->threads.items[i];
        if (other->tid == thread->holder_tid && !other->end_ns)
            return other;
    }
    return NULL;
}

const struct open_task *deadlock_task_of(const struct snapshot *snapshot,
                                         const struct thread_state *thread)
{
    const struct open_task *innermost = NULL;
    VEC_EACH (task, &snapshot->open)
        if (task->thread == thread->id && path_is_work(task->path))
            innermost = task;
    return innermost;
}

static const char *task_title(const struct snapshot *snapshot, const struct thread_state *thread)
{
    const struct open_task *const task = deadlock_task_of(snapshot, thread);
    if (task)
        return task->path->title;
    return snapshot->standby_ns ? "an unknown task (one begun in standby is not seen)" : "no task";
}

char *deadlock_describe_holder(const struct snapshot *snapshot, const struct thread_state *thread)
{
    const struct thread_state *const holder = deadlock_holder(snapshot, thread);
    if (!holder)
        return thread->holder_tid ? xprintf("held by thread %d", thread->holder_tid) : NULL;
    return xprintf("held by %s (%d), in %s", holder->name, holder->tid,
                   task_title(snapshot, holder));
}

struct sightings {
    size_t count;
    const char *function;
};

/* Counts by the text that describes the holder. */
static void count_holders(struct map *holders, const struct scope *scope, const struct table *table,
                          const struct path *row_path, const struct snapshot *snapshot)
{
    VEC_EACH (thread, &snapshot->threads) {
        if (!thread->holder_tid || !thread->stack || !scope_has_thread(scope, thread))
            continue;
        const struct path *const task = thread->stack->task;
        if ((task ? table_row_path(table, task) : NULL) != row_path)
            continue;
        char *const text = deadlock_describe_holder(snapshot, thread);
        struct sightings *const seen = map_get(holders, text, strlen(text), sizeof *seen);
        *seen = (struct sightings){seen->count + 1, thread->stack->key.name};
        free(text);
    }
}

char *deadlock_holder_of_row(const struct window *window, const struct scope *scope,
                             const struct table *table, const struct path *row_path,
                             const char **function)
{
    struct map holders = {0};
    VEC_EACH (process, &window->session->processes)
        if (scope_has_process(scope, *process))
            VEC_EACH (interval, &(*process)->history)
                if (period_has(window->period, interval->snapshot.time_ns))
                    count_holders(&holders, scope, table, row_path, &interval->snapshot);

    const struct sightings *most = NULL;
    MAP_EACH (const struct sightings, seen, &holders)
        if (!most || seen->count > most->count)
            most = seen;
    char *const text = most ? xstrcopy(map_key(most)) : NULL;
    *function = most ? most->function : NULL;
    map_free(&holders);
    return text;
}

static char *describe_circle(const struct snapshot *snapshot, const struct thread_state *first)
{
    char *text = xstrcopy("");
    const struct thread_state *thread = first;
    do {
        char *const longer =
            xprintf("%s%s (%d), in %s, %swaits for ", text, thread->name, thread->tid,
                    task_title(snapshot, thread), thread == first ? "" : "which ");
        free(text);
        text = longer;
        thread = deadlock_holder(snapshot, thread);
    } while (thread != first);
    char *const whole = xprintf("%s%s (%d).", text, first->name, first->tid);
    free(text);
    return whole;
}

strings deadlock_describe_circles(const struct snapshot *snapshot)
{
    strings circles = {0};
    const struct thread_state *const threads = snapshot->threads.items;
    /* For each thread, the walk that first reached it. A walk that meets itself is in a circle. */
    size_t *const walks = xzalloc(snapshot->threads.count + 1, sizeof *walks);
    for (size_t walk = 1; walk <= snapshot->threads.count; walk++) {
        const struct thread_state *thread = &threads[walk - 1];
        for (; thread && !walks[thread - threads]; thread = deadlock_holder(snapshot, thread))
            walks[thread - threads] = walk;
        if (thread && walks[thread - threads] == walk)
            vec_push(&circles, describe_circle(snapshot, thread));
    }
    free(walks);
    return circles;
}
