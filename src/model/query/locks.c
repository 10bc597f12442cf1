#include "model/query/locks.h"

/* Adds to a lock's time and to that of the task which used it. */
static void add_time(uint64_t *lock_ns, lock_users *users, const struct contribution *each,
                     uint64_t ns)
{
    const struct path *const task = each->path->task ? each->path->task->merged : NULL;
    size_t at = 0;
    while (at < users->count && users->items[at].task != task)
        at++;
    struct lock_user *const user =
        at < users->count ? &users->items[at] : vec_push(users, (struct lock_user){task, 0});
    if (each->was_open) {
        *lock_ns -= MIN(ns, MIN(user->ns, *lock_ns));
        user->ns -= MIN(ns, user->ns);
    } else {
        *lock_ns = amount_add(*lock_ns, ns);
        user->ns = amount_add(user->ns, ns);
    }
}

static void add_use(struct lock *lock, const struct contribution *each, bool is_whole_life)
{
    const uint64_t ns = contribution_totals(each).sum_ns;
    struct stats ended = each->ended ? *each->ended : (struct stats){0};
    if (each->path->key.kind == KIND_LOCK_HOLD) {
        lock->holds = amount_add(lock->holds, ended.totals.count);
        add_time(&lock->hold_ns, &lock->holders, each, ns);
        return;
    }
    if (!is_whole_life)
        stats_estimate_extremes(&ended);
    lock->waits = amount_add(lock->waits, ended.totals.count);
    lock->max_wait_ns = MAX(lock->max_wait_ns, each->open ? each->open->age_ns : ended.max_ns);
    lock->waiting_now += each->open != NULL;
    add_time(&lock->wait_ns, &lock->waiters, each, ns);
}

static int longest_wait_first(const void *left, const void *right)
{
    const struct lock *const a = left, *const b = right;
    int order = COMPARE(b->wait_ns, a->wait_ns);
    order = order ? order : COMPARE(b->hold_ns, a->hold_ns);
    return order ? order : strcmp(a->name, b->name);
}

static void lock_free(struct lock *lock)
{
    vec_free(&lock->waiters);
    vec_free(&lock->holders);
}

lock_list locks_in_scope(const struct window *window, const struct scope *scope)
{
    const bool *const has_kind = window->session->catalog.has_kind;
    if (!has_kind[KIND_LOCK_WAIT] && !has_kind[KIND_LOCK_HOLD])
        return (lock_list){0};

    struct map locks = {0};
    contributions facets =
        contributions_of(window, scope, (struct contribution_options){.facets = true});
    VEC_EACH (each, &facets) {
        const struct path_key *const facet = &each->path->key;
        if ((facet->kind != KIND_LOCK_WAIT && facet->kind != KIND_LOCK_HOLD) ||
            (each->ended && !each->ended->totals.count && !each->ended->totals.sum_ns))
            continue;
        const void *const key[] = {each->process, facet->name, facet->domain};
        struct lock *const lock = MAP_GET(struct lock, &locks, key);
        if (!lock->process)
            *lock = (struct lock){each->process, facet->name, facet->domain,
                                  .title = each->path->title};
        add_use(lock, each, window->period.from_ns == WHOLE_LIFE);
    }
    vec_free(&facets);

    lock_list list = {0};
    MAP_EACH (struct lock, lock, &locks) {
        vec_sort_by(user, &lock->waiters, DESCENDING(user->ns));
        vec_sort_by(user, &lock->holders, DESCENDING(user->ns));
        if (lock->waits || lock->wait_ns || lock->holds || lock->hold_ns)
            vec_push(&list, *lock);
        else
            lock_free(lock);
    }
    map_free(&locks);
    vec_sort(&list, longest_wait_first);
    return list;
}

void locks_free(lock_list *locks)
{
    VEC_EACH (lock, locks)
        lock_free(lock);
    vec_free(locks);
}

const struct thread_state *thread_mutex_holder(const struct snapshot *snapshot,
                                               const struct thread_state *thread)
{
    const struct thread_state *const holder =
        thread->holder_tid ? snapshot_thread(snapshot, thread->holder_id) : NULL;
    return holder && holder->tid == thread->holder_tid && !holder->end_ns ? holder : NULL;
}

const struct open_task *thread_current_task(const struct snapshot *snapshot,
                                            const struct thread_state *thread)
{
    const struct open_task *innermost = NULL;
    const open_tasks tasks = open_tasks_of_thread(&snapshot->open, thread->id);
    VEC_EACH (task, &tasks)
        if (path_is_ordinary_task(task->path))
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

char *thread_describe_wait(const struct thread_state *thread)
{
    const struct wait *const wait = thread->stack ? stack_wait(thread->stack) : NULL;
    return thread->waits_in && wait && !wait_is_for_cpu(wait) ? wait_describe(wait) : NULL;
}

char *thread_describe_holder(const struct snapshot *snapshot, const struct thread_state *thread)
{
    const struct thread_state *const holder = thread_mutex_holder(snapshot, thread);
    if (!holder)
        return thread->holder_tid ? xprintf("held by thread %d", thread->holder_tid) : NULL;
    return xprintf("held by %s (%d), in %s", holder->name, holder->tid,
                   thread_task_title(snapshot, holder));
}
