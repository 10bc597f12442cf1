#include "model/activity.h"

struct tally {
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

static void take_share(void *context, const struct share *share)
{
    struct tally *const tally = context;
    if (!scope_has_path(tally->scope, share->path))
        return;

    struct activity *const activity = MAP_GET(struct activity, &tally->by_thread, share->thread);
    if (path_is_work(share->path) && is_outermost(tally->scope, share->path))
        activity->busy_ns += share_ns(share);
    if (share->cell)
        activity->count += (double)share->totals.count;
    if (share->open) {
        activity->open_count = amount_add(activity->open_count, share->open->count);
        if (path_is_work(share->path))
            activity->current = share->open;
    }
}

activities activity_of_threads(const struct session *session, const struct scope *scope)
{
    struct tally tally = {.scope = scope};
    activities list = {0};
    scope_visit(session, scope, take_share, &tally);

    VEC_EACH (process, &session->processes) {
        const struct snapshot *const snapshot = process_at(*process, session->window.to_ns);
        if (!snapshot || !scope_has_process(scope, *process))
            continue;
        thread_rows rows = process_thread_rows(*process, snapshot);
        VEC_EACH (state, &rows) {
            const struct thread *const thread = process_thread(*process, (*state)->id);
            struct activity activity = *MAP_GET(struct activity, &tally.by_thread, thread);
            activity.process = *process;
            activity.snapshot = snapshot;
            activity.thread = *state;
            activity.busy_ns = MAX(activity.busy_ns, 0);
            activity.cpu_ns = (double)process_cpu_ns(*process, *state, session->window.from_ns);
            if (scope_has_thread(scope, *state))
                vec_push(&list, activity);
        }
        vec_free(&rows);
    }
    map_free(&tally.by_thread);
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
