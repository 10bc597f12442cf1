#include "model/history/fold.h"

#include "model/data/collect.h"

struct folding {
    struct process *into;
    struct catalog *catalog;
    size_t max_paths;
    struct map renamed; /* const struct path *, by the path that it replaces */
};

/* The path that the dead process's figures for `path` count under. */
static const struct path *lasting_path(struct folding *folding, const struct path *path)
{
    if (!path)
        return NULL;
    struct thread *const exited = process_exited(folding->into);
    const struct map *const tallies = path_is_facet(path) ? &exited->facets : &exited->tallies;
    if (map_count(tallies) < folding->max_paths || MAP_FIND(struct tally, tallies, path))
        return thread_tally(exited, path)->path;

    const struct path **const renamed = MAP_GET(const struct path *, &folding->renamed, path);
    if (*renamed)
        return *renamed;
    struct path_key key = path->key;
    key.parent = lasting_path(folding, path_is_facet(path) ? path->task : key.parent);
    key.link = lasting_path(folding, key.link);
    /* A name that has a series of metrics keeps its counts, or the series would fall. */
    if (!catalog_is_pinned(folding->catalog, path->flat)) {
        key.name = catalog_name(folding->catalog, "(other)", SIZE_MAX);
        key.domain = key.kind == KIND_GROUP ? key.domain : key.name;
        key.group_type = key.kind == KIND_GROUP ? GROUP_OVERFLOW : GROUP_OF_VALUE;
    }
    return *renamed = catalog_path(folding->catalog, &key);
}

static void fold_open_task(struct folding *folding, open_tasks *sum, const struct open_task *task)
{
    const struct path *const path = folding ? lasting_path(folding, task->path) : task->path;
    struct open_task *same = NULL;
    VEC_EACH (other, sum)
        if (other->path == path)
            same = other;
    if (!same)
        same = vec_push(sum, (struct open_task){.path = path, .stopped = true});
    same->count = amount_add(same->count, task->count);
    same->age_ns = amount_add(same->age_ns, task->age_ns);
    for (int i = 0; i < MEASURE_COUNT; i++)
        same->measures.all[i] = amount_add(same->measures.all[i], task->measures.all[i]);
}

static void fold_snapshot(struct folding *folding, struct snapshot *sum,
                          const struct snapshot *more)
{
    sum->until_ns = MAX(sum->until_ns, more->until_ns);
    sum->knows_cpu |= more->knows_cpu;
    sum->cpu_ns = amount_add(sum->cpu_ns, more->cpu_ns);
    sum->dropped = amount_add(sum->dropped, more->dropped);
    for (int warning = 0; warning < WARNINGS; warning++)
        sum->warnings[warning] = amount_add(sum->warnings[warning], more->warnings[warning]);
    VEC_EACH (task, &more->open)
        fold_open_task(folding, &sum->open, task);
    VEC_EACH (facet, &more->open_facets)
        fold_open_task(folding, &sum->open_facets, facet);
}

void fold_state(struct snapshot *sum, const struct snapshot *more)
{
    fold_snapshot(NULL, sum, more);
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

static void fold_changes(struct folding *folding, struct interval *sum, const struct interval *more)
{
    struct pool *const pool = folding->into->pool;
    pool_add_all(pool, unpacker_of_all(&pool->unpacking, &sum->changes));
    for (struct unpacker change = unpacker_of_all(&pool->unpacking, interval_pooled(more));
         unpack_change(&change);)
        pool_add(pool, lasting_path(folding, change.path), &change.stats);
    packed_free(&sum->changes);
    pool_drain(pool, &sum->changes, EXITED_THREADS);
    interval_seal(sum, pool);
}

static void fold_history(struct folding *folding, const struct process *dead)
{
    struct process *const into = folding->into;
    VEC_EACH (interval, &dead->history)
        fold_changes(folding, interval_at(into, interval->snapshot.time_ns), interval);
    for (size_t i = process_intervals_until(into, dead->history.items[0].snapshot.time_ns) - 1;
         i < into->history.count; i++) {
        struct snapshot *const sum = &into->history.items[i].snapshot;
        fold_snapshot(folding, sum, process_at(dead, sum->time_ns));
    }
}

static void fold_tallies(struct folding *folding, const struct map *tallies)
{
    MAP_EACH (const struct tally, tally, tallies) {
        struct tally *const sum =
            thread_tally(process_exited(folding->into), lasting_path(folding, tally->path));
        stats_add(&sum->life, &tally->life);
        sum->warnings |= tally->warnings;
    }
}

static void fold_thread(struct folding *folding, const struct thread *thread)
{
    fold_tallies(folding, &thread->tallies);
    fold_tallies(folding, &thread->facets);
    process_exited(folding->into)->revision++;
}

void fold_process(struct process *into, struct process *dead, struct catalog *catalog,
                  size_t max_paths)
{
    struct folding folding = {into, catalog, .max_paths = max_paths};
    into->identity.folded_count++;
    into->identity.begin_ns = MIN(into->identity.begin_ns, dead->identity.begin_ns);
    into->has_changes |= dead->has_changes;
    fold_history(&folding, dead);

    /* The merged tallies have every bucket, which the threads' own may lack, but no metadata. */
    struct thread *const exited = process_exited(into);
    if (dead->merged)
        fold_thread(&folding, dead->merged);
    MAP_EACH (struct thread, thread, &dead->threads) {
        if (!dead->merged)
            fold_thread(&folding, thread);
        thread_free_tracks(thread, exited);
    }
    VEC_EACH (tally, &dead->with_metadata)
        VEC_EACH (metadata, &(*tally)->slowest)
            tally_offer_metadata(thread_tally(exited, lasting_path(&folding, (*tally)->path)),
                                 *metadata);

    uint64_t *const lost_names = &vec_last(&into->history)->snapshot.warnings[WARNING_NAME_LIMIT];
    *lost_names = amount_add(*lost_names, map_count(&folding.renamed));
    map_free(&folding.renamed);

    MAP_EACH (const struct slow_instance, slow, &dead->kept.by_id) {
        struct slow_instance renumbered = *slow;
        renumbered.id += dead->identity.id;
        renumbered.thread = EXITED_THREADS;
        kept_add(&into->kept, &renumbered);
    }
}
