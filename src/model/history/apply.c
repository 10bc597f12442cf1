/*
 * Adds an update to its process: to the threads, their sums and spans, and the history.
 *
 * A process with many threads also gets each path's sum over all threads. A query that does not ask
 * whose work it was reads those, and so does not visit every thread.
 */
#include "model/history/process.h"

/* How many threads that are no longer listed still keep their spans for the timeline. */
enum { MAX_UNLISTED_THREADS = 256 };
/* With fewer threads, a second copy of each path's sums would cost more than it saves. */
enum { MIN_THREADS_TO_MERGE = 8 };

static void list_with_metadata(struct process *process, const struct map *by_path)
{
    MAP_EACH (const struct path_stats, path_stats, by_path)
        if (path_stats->slowest.count)
            vec_push(&process->with_metadata, path_stats);
}

static void list_all_with_metadata(struct process *process)
{
    process->with_metadata.count = 0;
    MAP_EACH (const struct thread, thread, &process->threads) {
        list_with_metadata(process, &thread->tasks);
        list_with_metadata(process, &thread->facets);
    }
}

static void update_threads(struct process *process, const struct snapshot *snapshot)
{
    struct thread *const exited = process_exited(process);
    VEC_EACH (state, &snapshot->threads) {
        struct thread *const thread = MAP_GET(struct thread, &process->threads, state->id);
        thread->state = *state;
        exited->revision += thread->is_unlisted;
        thread->is_unlisted = false;
    }

    const uint64_t revision = exited->revision;
    size_t excess = amount_subtract(map_count(&process->threads),
                                    1 + snapshot->threads.count + MAX_UNLISTED_THREADS);
    for (struct thread *thread = map_next(exited), *next; thread; thread = next) {
        next = map_next(thread);
        if (!thread->is_unlisted && !snapshot_thread(snapshot, thread->state.id)) {
            thread_add_stats(exited, thread, true);
            thread_free_stats(thread);
            thread->is_unlisted = true;
            if (!thread->state.end_ns)
                thread->state.end_ns = snapshot->until_ns;
        }
        if (thread->is_unlisted && excess) {
            excess--;
            thread_free_tracks(thread, exited);
            map_remove(&process->threads, thread);
        }
    }
    if (exited->revision != revision && process->with_metadata.count)
        list_all_with_metadata(process);
}

static void start_merging(struct process *process)
{
    process->all_threads = xzalloc(1, sizeof *process->all_threads);
    MAP_EACH (const struct thread, thread, &process->threads)
        thread_add_stats(process->all_threads, thread, false);
}

static void add_to_path_stats(struct process *process, struct thread *thread,
                              const struct change *change, const struct stats *stats)
{
    struct path_stats *const path_stats = thread_path_stats(thread, change->path);
    stats_add(&path_stats->life, stats);
    path_stats->warnings |= change->warnings;
    if (change->warnings && process->all_threads)
        thread_path_stats(process->all_threads, change->path)->warnings |= change->warnings;
    if (!change->metadata)
        return;
    if (!path_stats->slowest.count)
        vec_push(&process->with_metadata, path_stats);
    path_stats_offer_metadata(path_stats,
                              (struct slow_metadata){change->metadata, change->metadata_ns,
                                                     process_now(process)->time_ns});
}

static void add_changes(struct process *process, const struct update *update)
{
    struct interval *const interval = vec_last(&process->history);
    struct accumulator *const accumulator = process->accumulator;
    if (!process->all_threads && update->snapshot.threads.count >= MIN_THREADS_TO_MERGE)
        start_merging(process);
    const bool wants_sums = process->all_threads || update->snapshot.threads.count > 1;

    struct thread *thread = NULL;
    VEC_EACH (change, &update->changes) {
        const struct stats stats = change_stats(update, change);
        if (!thread || thread->state.id != change->thread)
            thread = process_thread(process, change->thread);
        if (wants_sums)
            accumulator_add(accumulator, change->path, &stats);
        add_to_path_stats(process, thread, change, &stats);
        /* This id stays in history, so that a saved copy of the session has it too. */
        const uint32_t id = change->thread == SUMMED_HISTOGRAMS ? change->thread : thread->state.id;
        packed_add(&interval->changes, id, change->path, &stats);
    }

    for (size_t i = 0; process->all_threads && i < accumulator->used; i++)
        stats_add(&thread_path_stats(process->all_threads, accumulator->sums.items[i].path)->life,
                  &accumulator->sums.items[i].stats);
    process->has_changes |= update->changes.count > 0;
    interval_seal(interval, accumulator);
}

static void add_spans(struct process *process, const struct update *update)
{
    VEC_EACH (batch, &update->batches) {
        struct thread *const thread = process_thread(process, batch->thread);
        if (batch->lost.count)
            track_add_gap(&thread->tracks[batch->tier], batch->lost);
        if (!batch->span_count) {
            /* A recording that kept no spans here still shows that the thread made progress. */
            if (batch->lost.count)
                thread->last_end_ns = MAX(thread->last_end_ns, batch->lost.end_ns);
            continue;
        }

        const struct span *const spans = update->spans.items + batch->first_span;
        track_add(&thread->tracks[batch->tier], spans, batch->span_count);
        size_t newest = batch->span_count - 1;
        while (newest > 0 && !path_is_work(spans[newest].path))
            newest--;
        if (path_is_work(spans[newest].path))
            thread->last_end_ns = MAX(thread->last_end_ns, spans[newest].end_ns);
    }
}

void apply_update(struct process *process, const struct update *update)
{
    snapshot_copy(&vec_push(&process->history, (struct interval){0})->snapshot, &update->snapshot);
    update_threads(process, &update->snapshot);
    add_changes(process, update);
    add_spans(process, update);
    VEC_EACH (slow, &update->slow)
        slow_store_add(&process->slow, slow);
}
