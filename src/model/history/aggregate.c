#include "model/history/aggregate.h"

struct merge_context {
    struct process *into;
    struct catalog *catalog;
    size_t max_paths;
    struct map renamed; /* const struct path *, by the path that it replaces */
};

/* The path that the dead process's figures for `path` count under. */
static const struct path *aggregate_path(struct merge_context *merge, const struct path *path)
{
    if (!path)
        return NULL;
    struct thread *const all = merge->into->all_threads;
    const struct map *const by_path = path_is_facet(path) ? &all->facets : &all->tasks;
    if (map_count(by_path) < merge->max_paths || MAP_FIND(struct path_stats, by_path, path))
        return thread_path_stats(all, path)->path;

    const struct path **const renamed = MAP_GET(const struct path *, &merge->renamed, path);
    if (*renamed)
        return *renamed;
    struct path_key key = path->key;
    key.parent = aggregate_path(merge, path_is_facet(path) ? path->task : key.parent);
    key.link = aggregate_path(merge, key.link);
    /* A pinned path is a Prometheus series. It keeps its name, or the series would decrease. */
    if (!path->flat->is_pinned) {
        key.name = catalog_name(merge->catalog, "(other)", SIZE_MAX);
        key.domain = key.kind == KIND_GROUP ? key.domain : key.name;
        key.group_type = key.kind == KIND_GROUP ? GROUP_OVERFLOW : GROUP_OF_VALUE;
        key.wait = (struct wait){0};
    }
    return *renamed = catalog_path(merge->catalog, &key);
}

static void merge_open_task(struct merge_context *merge, open_tasks *sum,
                            const struct open_task *task)
{
    const struct path *const path = merge ? aggregate_path(merge, task->path) : task->path;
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

static void merge_snapshot(struct merge_context *merge, struct snapshot *sum,
                           const struct snapshot *more)
{
    sum->until_ns = MAX(sum->until_ns, more->until_ns);
    sum->knows_cpu |= more->knows_cpu;
    sum->cpu_ns = amount_add(sum->cpu_ns, more->cpu_ns);
    sum->dropped = amount_add(sum->dropped, more->dropped);
    for (int warning = 0; warning < WARNINGS; warning++)
        sum->warnings[warning] = amount_add(sum->warnings[warning], more->warnings[warning]);
    VEC_EACH (task, &more->open)
        merge_open_task(merge, &sum->open, task);
    VEC_EACH (facet, &more->open_facets)
        merge_open_task(merge, &sum->open_facets, facet);
}

void aggregate_snapshot(struct snapshot *sum, const struct snapshot *more)
{
    merge_snapshot(NULL, sum, more);
}

/* Finds the interval of a moment, or inserts one that has the state of the moment before. */
static struct interval *interval_at(struct process *process, int64_t time_ns)
{
    const size_t after = process_intervals_until(process, time_ns);
    const struct snapshot *const before = process_at(process, time_ns);
    if (before && before->time_ns == time_ns)
        return &process->history.items[after - 1];

    struct interval fresh = {.snapshot.state = PROCESS_EXITED};
    if (before)
        snapshot_copy(&fresh.snapshot, before);
    fresh.snapshot.time_ns = time_ns;
    vec_push(&process->history, fresh);
    struct interval *const inserted = &process->history.items[after];
    memmove(inserted + 1, inserted, (process->history.count - 1 - after) * sizeof *inserted);
    *inserted = fresh;
    return inserted;
}

static void merge_changes(struct merge_context *merge, const struct process *dead,
                          const struct interval *more)
{
    struct accumulator *const accumulator = dead->accumulator;
    struct interval *const sum = interval_at(merge->into, more->snapshot.time_ns);
    process_accumulate(merge->into, sum, merge->into->all_threads);
    struct unpacker change;
    for (size_t next = 0; process_next_slice(dead, more, dead->all_threads, &next, &change);)
        while (unpack_change(&change))
            accumulator_add(accumulator, aggregate_path(merge, change.path), &change.stats);
    packed_free(&sum->changes);
    accumulator_drain(accumulator, &sum->changes, EXITED_THREADS);
    interval_seal(sum, accumulator);
}

static void merge_history(struct merge_context *merge, const struct process *dead)
{
    struct process *const into = merge->into;
    VEC_EACH (interval, &dead->history)
        merge_changes(merge, dead, interval);
    for (size_t i = process_intervals_until(into, dead->history.items[0].snapshot.time_ns) - 1;
         i < into->history.count; i++) {
        struct snapshot *const sum = &into->history.items[i].snapshot;
        merge_snapshot(merge, sum, process_at(dead, sum->time_ns));
    }
}

static void merge_path_stats(struct merge_context *merge, const struct map *by_path)
{
    MAP_EACH (const struct path_stats, path_stats, by_path) {
        const struct path *const path = aggregate_path(merge, path_stats->path);
        path_stats_add(thread_path_stats(process_exited(merge->into), path), path_stats);
        path_stats_add(thread_path_stats(merge->into->all_threads, path), path_stats);
    }
}

void aggregate_process(struct process *into, struct process *dead, struct catalog *catalog,
                       size_t max_paths)
{
    struct merge_context merge = {into, catalog, .max_paths = max_paths};
    into->identity.folded_count++;
    into->identity.is_instrumented |= dead->identity.is_instrumented;
    into->identity.begin_ns = MIN(into->identity.begin_ns, dead->identity.begin_ns);
    merge_history(&merge, dead);

    merge_path_stats(&merge, &dead->all_threads->tasks);
    merge_path_stats(&merge, &dead->all_threads->facets);
    process_exited(into)->revision++;
    into->all_threads->revision++;
    MAP_EACH (struct thread, thread, &dead->threads)
        thread_free_tracks(thread, process_exited(into));

    uint64_t *const lost_names = &vec_last(&into->history)->snapshot.warnings[WARNING_NAME_LIMIT];
    *lost_names = amount_add(*lost_names, map_count(&merge.renamed));
    map_free(&merge.renamed);

    MAP_EACH (const struct slow_instance, slow, &dead->slow.by_id) {
        struct slow_instance renumbered = *slow;
        renumbered.id += dead->identity.id;
        renumbered.thread = EXITED_THREADS;
        slow_store_add(&into->slow, &renumbered);
    }
}
