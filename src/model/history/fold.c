#include "model/history/fold.h"

static void fold_open_task(open_tasks *sum, const struct open_task *task)
{
    struct open_task *same = NULL;
    VEC_EACH (other, sum)
        if (other->path == task->path)
            same = other;
    if (!same)
        same = vec_push(sum, (struct open_task){.path = task->path, .stopped = true});
    same->count = amount_add(same->count, task->count);
    same->age_ns = amount_add(same->age_ns, task->age_ns);
    for (int i = 0; i < MEASURE_COUNT; i++)
        same->measures.all[i] = amount_add(same->measures.all[i], task->measures.all[i]);
}

static void fold_snapshot(struct snapshot *sum, const struct snapshot *more)
{
    sum->until_ns = MAX(sum->until_ns, more->until_ns);
    sum->knows_cpu |= more->knows_cpu;
    sum->cpu_ns = amount_add(sum->cpu_ns, more->cpu_ns);
    sum->dropped = amount_add(sum->dropped, more->dropped);
    for (int warning = 0; warning < WARNINGS; warning++)
        sum->warnings[warning] = amount_add(sum->warnings[warning], more->warnings[warning]);
    VEC_EACH (task, &more->open)
        fold_open_task(&sum->open, task);
    VEC_EACH (facet, &more->open_facets)
        fold_open_task(&sum->open_facets, facet);
}

/* Finds the interval of a moment, or inserts one that has the state of the moment before. */
static struct interval *interval_at(struct process *process, int64_t time_ns)
{
    const size_t after = process_intervals_until(process, time_ns);
    const struct snapshot *const before = process_at(process, time_ns);
    if (before && before->time_ns == time_ns)
        return &process->history.items[after - 1];

    struct interval made = {.snapshot.state = PROCESS_EXITED};
    if (before)
        snapshot_copy(&made.snapshot, before);
    made.snapshot.time_ns = time_ns;
    vec_push(&process->history, made);
    struct interval *const place = &process->history.items[after];
    memmove(place + 1, place, (process->history.count - 1 - after) * sizeof *place);
    *place = made;
    return place;
}

static void fold_changes(struct pool *pool, struct interval *sum, const struct interval *more)
{
    pool_add_all(pool, unpacker_of_all(&pool->unpacking, &sum->changes));
    pool_add_all(pool, unpacker_of_all(&pool->unpacking, interval_pooled(more)));
    packed_free(&sum->changes);
    pool_drain(pool, &sum->changes, EXITED_THREADS);
    interval_seal(sum, pool);
}

static void fold_history(struct process *into, const struct process *dead)
{
    VEC_EACH (interval, &dead->history)
        fold_changes(into->pool, interval_at(into, interval->snapshot.time_ns), interval);
    for (size_t i = process_intervals_until(into, dead->history.items[0].snapshot.time_ns) - 1;
         i < into->history.count; i++) {
        struct snapshot *const sum = &into->history.items[i].snapshot;
        fold_snapshot(sum, process_at(dead, sum->time_ns));
    }
}

void fold_process(struct process *into, struct process *dead)
{
    into->identity.folded_count++;
    into->identity.begin_ns = MIN(into->identity.begin_ns, dead->identity.begin_ns);
    into->has_changes |= dead->has_changes;
    fold_history(into, dead);

    /* The merged tallies have every bucket, which the threads' own may lack, but no metadata. */
    struct thread *const exited = process_exited(into);
    if (dead->merged)
        thread_add_tallies(exited, dead->merged, false);
    MAP_EACH (struct thread, thread, &dead->threads) {
        if (!dead->merged)
            thread_add_tallies(exited, thread, false);
        thread_free_tracks(thread, exited);
    }
    VEC_EACH (tally, &dead->with_metadata)
        VEC_EACH (metadata, &(*tally)->slowest)
            tally_offer_metadata(thread_tally(exited, (*tally)->path), *metadata);

    MAP_EACH (const struct slow_instance, slow, &dead->kept.by_id) {
        struct slow_instance renumbered = *slow;
        renumbered.id += dead->identity.id;
        renumbered.thread = EXITED_THREADS;
        kept_add(&into->kept, &renumbered);
    }
}
