#include "model/query/activity.h"

struct adder {
    const struct scope *scope;
    struct map by_thread; /* struct activity */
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
    struct adder *const adder = context;
    if (!scope_has_path(adder->scope, contribution->path))
        return;

    struct activity *const activity =
        MAP_GET(struct activity, &adder->by_thread, contribution->thread);
    if (path_is_work(contribution->path) && is_outermost(adder->scope, contribution->path))
        activity->busy_ns += contribution_ns(contribution);
    if (contribution->tally)
        activity->count += (double)contribution->totals.count;
    if (contribution->open) {
        activity->open_count = amount_add(activity->open_count, contribution->open->count);
        if (path_is_work(contribution->path))
            activity->current = contribution->open;
    }
}

activities activity_of_threads(const struct window *window, const struct scope *scope)
{
    struct adder adder = {.scope = scope};
    activities list = {0};
    scope_visit(window, scope, take_contribution, &adder);

    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const snapshot = process_at(*process, window->period.to_ns);
        if (!snapshot || !scope_has_process(scope, *process))
            continue;
        thread_rows rows = process_thread_rows(*process, snapshot);
        VEC_EACH (state, &rows) {
            const struct thread *const thread = process_thread(*process, (*state)->id);
            struct activity activity = *MAP_GET(struct activity, &adder.by_thread, thread);
            activity.process = *process;
            activity.snapshot = snapshot;
            activity.thread = *state;
            activity.busy_ns = MAX(activity.busy_ns, 0);
            activity.cpu_ns = (double)process_cpu_ns(*process, *state, window->period.from_ns);
            if (scope_has_thread(scope, *state))
                vec_push(&list, activity);
        }
        vec_free(&rows);
    }
    map_free(&adder.by_thread);
    return list;
}

void activity_add(struct activity *sum, const struct activity *more)
{
    sum->busy_ns += more->busy_ns;
    sum->count += more->count;
    sum->open_count = amount_add(sum->open_count, more->open_count);
    if (more->cpu_ns >= 0)
        sum->cpu_ns = MAX(sum->cpu_ns, 0) + more->cpu_ns;
}
