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

char *deadlock_describe_holder(const struct snapshot *snapshot, const struct thread_state *thread)
{
    const struct thread_state *const holder = deadlock_holder(snapshot, thread);
    if (!holder)
        return thread->holder_tid ? xprintf("held by thread %d", thread->holder_tid) : NULL;
    const struct open_task *const task = deadlock_task_of(snapshot, holder);
    return xprintf("held by %s (%d), in %s", holder->name, holder->tid,
                   task ? task->path->title : "no task");
}

static char *describe_circle(const struct snapshot *snapshot, const struct thread_state *first)
{
    char *text = xstrcopy("");
    const struct thread_state *thread = first;
    do {
        const struct open_task *const task = deadlock_task_of(snapshot, thread);
        char *const longer =
            xprintf("%s%s (%d), in %s, %swaits for ", text, thread->name, thread->tid,
                    task ? task->path->title : "no task", thread == first ? "" : "which ");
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
