#include "model/history/process.h"

#include "model/data/collect.h"
#include "util/units.h"

struct process *process_new(const struct identity *identity, struct accumulator *accumulator)
{
    struct process *const process = xzalloc(1, sizeof *process);
    identity_copy(&process->identity, identity);
    process->accumulator = accumulator;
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
    if (process->all_threads)
        thread_free_stats(process->all_threads);
    free(process->all_threads);
    vec_free(&process->with_metadata);
    VEC_EACH (interval, &process->history)
        interval_free(interval);
    vec_free(&process->history);
    slow_store_free(&process->slow);
    identity_free(&process->identity);
    free(process);
}

/* The history needs no marking, since each path in its changes is also in a thread's sums. */
static void mark_thread(const struct thread *thread, struct catalog *catalog)
{
    catalog_mark_name(catalog, thread->state.waits_in);
    MAP_EACH (const struct path_stats, path_stats, &thread->tasks)
        catalog_mark_path(catalog, path_stats->path);
    MAP_EACH (const struct path_stats, path_stats, &thread->facets)
        catalog_mark_path(catalog, path_stats->path);
    for (int tier = 0; tier < TIERS; tier++)
        VEC_EACH (span, &thread->tracks[tier].spans)
            catalog_mark_path(catalog, span->path);
}

void process_mark(const struct process *process, struct catalog *catalog)
{
    MAP_EACH (const struct thread, thread, &process->threads)
        mark_thread(thread, catalog);
    VEC_EACH (interval, &process->history)
        catalog_mark_snapshot(catalog, &interval->snapshot);
    MAP_EACH (const struct slow_instance, slow, &process->slow.by_id)
        catalog_mark_slow(catalog, slow);
}

struct thread *process_thread(const struct process *process, uint32_t id)
{
    struct thread *const thread = MAP_FIND(struct thread, &process->threads, id);
    return thread && !thread->is_unlisted ? thread : process_exited(process);
}

struct stats process_path_stats(const struct process *process, const struct path *path)
{
    struct stats all = {0};
    PROCESS_EACH_SUMMAND (thread, process) {
        const struct path_stats *const path_stats =
            MAP_FIND(struct path_stats, &thread->tasks, path);
        if (path_stats)
            stats_add(&all, &path_stats->life);
    }
    return all;
}

thread_rows process_thread_rows(const struct process *process, const struct snapshot *snapshot)
{
    thread_rows rows = {0};
    VEC_EACH (state, &snapshot->threads)
        if (process_thread(process, state->id)->state.id == state->id)
            vec_push(&rows, state);

    const struct thread *const exited = process_exited(process);
    bool holds_anything = false;
    for (const struct path_stats *path_stats = map_first(&exited->tasks);
         path_stats && !holds_anything; path_stats = map_next(path_stats))
        holds_anything = path_stats->life.totals.count || path_stats->warnings;
    VEC_EACH (task, &snapshot->open)
        holds_anything |= task->thread == EXITED_THREADS;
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

void process_visit_slices(const struct process *process, const struct interval *interval,
                          const struct thread *thread,
                          void (*visit)(void *context, struct unpacker changes), void *context)
{
    const struct packed *const changes = &interval->changes;
    const uint32_t id = thread->state.id;
    const size_t first = vec_partition_point(each, &changes->slices, each->thread < id);
    for (size_t i = first; i < changes->slices.count; i++) {
        const struct packed_slice *const slice = &changes->slices.items[i];
        if (slice->thread != id && id != EXITED_THREADS)
            return;
        if (process_thread(process, slice->thread) == thread)
            visit(context, unpacker_of_slice(&process->accumulator->unpacking, changes, slice));
    }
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
    const struct short_text which =
        identity->folded_count
            ? format_short("%s exited", format_count(identity->folded_count).text)
            : format_short("%d", identity->pid);
    const bool labelled = identity->label[0] != '\0';
    return xprintf("%s%s%s%s (%s)", identity->name, labelled ? "[" : "", identity->label,
                   labelled ? "]" : "", which.text);
}
