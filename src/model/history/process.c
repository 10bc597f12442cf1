#include "model/history/process.h"

#include "model/data/collect.h"
#include "util/units.h"

struct process *process_new(const struct identity *identity, struct accumulator *accumulator)
{
    struct process *const process = xzalloc(1, sizeof *process);
    identity_copy(&process->identity, identity);
    process->accumulator = accumulator;
    process->all_threads = xzalloc(1, sizeof *process->all_threads);
    MAP_GET(struct thread, &process->threads, (uint32_t){EXITED_THREADS})->state =
        (struct thread_state){.cpu_ns = -1, .name = "exited threads"};
    return process;
}

void process_free(struct process *process)
{
    MAP_EACH (struct thread, thread, &process->threads) {
        thread_free_stats(thread);
        thread_free_tracks(thread, NULL);
    }
    map_free(&process->threads);
    thread_free_stats(process->all_threads);
    free(process->all_threads);
    VEC_EACH (interval, &process->history)
        interval_free(interval);
    vec_free(&process->history);
    slow_store_free(&process->slow);
    sample_store_free(&process->samples);
    identity_free(&process->identity);
    free(process);
}

/* The changes need no marking, since each of their paths is also in `all_threads`. */
void process_mark(const struct process *process, struct catalog *catalog)
{
    MAP_EACH (const struct path_stats, task, &process->all_threads->tasks)
        catalog_mark_path(catalog, task->path);
    MAP_EACH (const struct path_stats, facet, &process->all_threads->facets)
        catalog_mark_path(catalog, facet->path);
    MAP_EACH (const struct thread, thread, &process->threads) {
        catalog_mark_name(catalog, thread->state.waits_in);
        for (int tier = 0; tier < TIERS; tier++)
            VEC_EACH (span, &thread->tracks[tier].spans)
                catalog_mark_path(catalog, span->path);
    }
    VEC_EACH (interval, &process->history)
        catalog_mark_snapshot(catalog, &interval->snapshot);
    MAP_EACH (const struct slow_instance, slow, &process->slow.by_id)
        catalog_mark_slow(catalog, slow);
    MAP_EACH (const stack_samples, list, &process->samples.by_thread)
        VEC_EACH (sample, list)
            catalog_mark_path(catalog, sample->stack);
}

struct thread *process_thread(const struct process *process, uint32_t id)
{
    struct thread *const thread = MAP_FIND(struct thread, &process->threads, id);
    return thread && !thread->is_unlisted ? thread : process_exited(process);
}

const struct stats *process_path_stats(const struct process *process, const struct path *path)
{
    static const struct stats nothing;
    const struct path_stats *const sum =
        MAP_FIND(struct path_stats, &process->all_threads->tasks, path);
    return sum ? &sum->life : &nothing;
}

open_tasks open_tasks_of_thread(const open_tasks *tasks, uint32_t id)
{
    const size_t first = vec_partition_point(task, tasks, task->thread < id);
    const size_t end = vec_partition_point(task, tasks, task->thread <= id);
    return (open_tasks){first < end ? tasks->items + first : NULL, end - first, 0};
}

thread_rows process_thread_rows(const struct process *process, const struct snapshot *snapshot)
{
    thread_rows rows = {0};
    VEC_EACH (state, &snapshot->threads)
        if (process_thread(process, state->id)->state.id == state->id)
            vec_push(&rows, state);

    const struct thread *const exited = process_exited(process);
    bool holds_anything = open_tasks_of_thread(&snapshot->open, EXITED_THREADS).count;
    MAP_EACH (const struct path_stats, task, &exited->tasks)
        holds_anything |= task->life.totals.count || task->warnings;
    if (holds_anything)
        vec_push(&rows, &exited->state);
    return rows;
}

int64_t process_cpu_ns(const struct process *process, const struct thread_state *state,
                       int64_t from_ns)
{
    const struct snapshot *const before = process_at(process, from_ns);
    const struct thread_state *const then = before ? snapshot_thread(before, state->id) : NULL;
    return state->cpu_ns < 0 ? -1 : MAX(state->cpu_ns - (then ? MAX(then->cpu_ns, 0) : 0), 0);
}

bool process_next_slice(const struct process *process, const struct interval *interval,
                        const struct thread *thread, size_t *next, struct unpacker *changes)
{
    const bool is_all_threads = thread == process->all_threads;
    const struct packed *const packed =
        is_all_threads ? interval_summed(interval) : &interval->changes;
    /* `all_threads` and EXITED_THREADS have the id zero, and any slice may count for them. */
    const uint32_t id = thread->state.id;
    if (!*next)
        *next = vec_partition_point(each, &packed->slices, each->thread < id);
    while (*next < packed->slices.count && (!id || packed->slices.items[*next].thread == id)) {
        const struct packed_slice *const slice = &packed->slices.items[(*next)++];
        *changes = unpacker_of_slice(&process->accumulator->unpacking, packed, slice);
        if (is_all_threads || process_thread(process, slice->thread) == thread)
            return true;
    }
    return false;
}

void process_accumulate(const struct process *process, const struct interval *interval,
                        const struct thread *thread)
{
    struct unpacker change;
    for (size_t next = 0; process_next_slice(process, interval, thread, &next, &change);)
        while (unpack_change(&change))
            accumulator_add(process->accumulator, change.path, &change.stats);
}

size_t process_intervals_until(const struct process *process, int64_t time_ns)
{
    return vec_partition_point(interval, &process->history, interval->snapshot.time_ns <= time_ns);
}

const struct snapshot *process_at(const struct process *process, int64_t time_ns)
{
    const size_t count = process_intervals_until(process, time_ns);
    return count ? &process->history.items[count - 1].snapshot : NULL;
}

char *process_title(const struct identity *identity)
{
    const struct short_text pid_or_count =
        identity->folded_count
            ? format_short("%s exited", format_count(identity->folded_count).text)
            : format_short("%d", identity->pid);
    const bool labelled = identity->label[0] != '\0';
    return xprintf("%s%s%s%s (%s)", identity->name, labelled ? "[" : "", identity->label,
                   labelled ? "]" : "", pid_or_count.text);
}
