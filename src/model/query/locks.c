#include "model/query/locks.h"

#include "model/query/row.h"
#include "model/query/visit.h"

/* One task's waits for one lock, or its holds, on all the threads of a process. */
struct use_sums {
    struct net_totals net_totals;
    struct stats ended;
    uint64_t open_count, oldest_open_ns;
};

static struct use_sums *sums_for(struct map *uses, const struct path *path)
{
    const bool is_lock = path->key.kind == KIND_LOCK_WAIT || path->key.kind == KIND_LOCK_HOLD;
    return is_lock ? MAP_GET(struct use_sums, uses, path) : NULL;
}

static void take_contribution(void *context, const struct contribution *contribution)
{
    struct use_sums *const sums = sums_for(context, contribution->path);
    if (!sums)
        return;
    net_totals_add(&sums->net_totals, &contribution->totals, contribution->was_open);
    if (contribution->open) {
        sums->open_count++;
        sums->oldest_open_ns = MAX(sums->oldest_open_ns, contribution->open->age_ns);
    }
}

static void take_ended(void *context, const struct path *path, const struct stats *stats)
{
    struct use_sums *const sums = sums_for(context, path);
    if (sums && stats->totals.count)
        stats_add(&sums->ended, stats);
}

static void add_user(lock_users *users, const struct path *task, uint64_t ns)
{
    VEC_EACH (user, users) {
        if (user->task == task) {
            user->ns = amount_add(user->ns, ns);
            return;
        }
    }
    vec_push(users, (struct lock_user){task, ns});
}

static void add_use(struct lock *lock, const struct path *path, const struct use_sums *sums)
{
    const uint64_t ns = net_totals_gain(&sums->net_totals).sum_ns, count = sums->ended.totals.count;
    const struct path *const task = path->task ? path->task->merged : NULL;
    if (path->key.kind == KIND_LOCK_HOLD) {
        lock->holds = amount_add(lock->holds, count);
        lock->hold_ns = amount_add(lock->hold_ns, ns);
        add_user(&lock->holders, task, ns);
        return;
    }
    lock->waits = amount_add(lock->waits, count);
    lock->wait_ns = amount_add(lock->wait_ns, ns);
    lock->max_wait_ns = MAX(lock->max_wait_ns, MAX(sums->ended.max_ns, sums->oldest_open_ns));
    lock->waiting_now += sums->open_count;
    add_user(&lock->waiters, task, ns);
}

static int longest_user_first(const void *a, const void *b)
{
    return COMPARE(((const struct lock_user *)b)->ns, ((const struct lock_user *)a)->ns);
}

static int longest_wait_first(const void *left, const void *right)
{
    const struct lock *const a = left, *const b = right;
    int order = COMPARE(b->wait_ns, a->wait_ns);
    order = order ? order : COMPARE(b->hold_ns, a->hold_ns);
    return order ? order : strcmp(a->name, b->name);
}

static void add_process(lock_list *list, const struct window *window, struct scope scope,
                        const struct process *process)
{
    struct map uses = {0}, locks = {0};
    scope.process = process->identity.id;
    visit_contributions(window, &scope, VISIT_FACETS | VISIT_MERGED, take_contribution, &uses);
    visit_ended(window, &scope, VISIT_FACETS, take_ended, &uses);

    MAP_EACH (struct use_sums, sums, &uses) {
        const struct path *const path = *(const struct path *const *)map_key(sums);
        const char *const key[] = {path->key.name, path->key.domain};
        if (window->period.from_ns != WHOLE_LIFE)
            stats_estimate_extremes(&sums->ended);
        if (sums->ended.totals.count || net_totals_gain(&sums->net_totals).sum_ns) {
            struct lock *const lock = MAP_GET(struct lock, &locks, key);
            lock->process = process;
            lock->name = key[0];
            lock->type = key[1];
            lock->title = path->title;
            add_use(lock, path, sums);
        }
        stats_free(&sums->ended);
    }
    MAP_EACH (struct lock, lock, &locks) {
        vec_sort(&lock->waiters, longest_user_first);
        vec_sort(&lock->holders, longest_user_first);
        vec_push(list, *lock);
    }
    map_free(&locks);
    map_free(&uses);
}

lock_list locks_in_scope(const struct window *window, const struct scope *scope)
{
    lock_list list = {0};
    const struct processes processes = scope_processes(window->session, scope);
    const bool *const has_kind = window->session->catalog.has_kind;
    if (has_kind[KIND_LOCK_WAIT] || has_kind[KIND_LOCK_HOLD])
        VEC_EACH (process, &processes)
            add_process(&list, window, *scope, *process);
    vec_sort(&list, longest_wait_first);
    return list;
}

void locks_free(lock_list *locks)
{
    VEC_EACH (lock, locks) {
        vec_free(&lock->waiters);
        vec_free(&lock->holders);
    }
    vec_free(locks);
}
