#include "model/history/apply.h"

/* Threads that have lost their row, but whose spans are still drawn. */
enum { MAX_FOLDED_THREADS = 256 };
/* With fewer, a second copy of each path's sums would cost more than it saves. */
enum { MIN_THREADS_TO_MERGE = 8 };

static void list_with_metadata(struct process *process, const struct map *tallies)
{
    MAP_EACH (const struct tally, tally, tallies)
        if (tally->slowest.count)
            vec_push(&process->with_metadata, tally);
}

static void list_all_with_metadata(struct process *process)
{
    process->with_metadata.count = 0;
    MAP_EACH (const struct thread, thread, &process->threads) {
        list_with_metadata(process, &thread->tallies);
        list_with_metadata(process, &thread->facets);
    }
}

static void update_threads(struct process *process, const struct snapshot *snapshot)
{
    struct thread *const exited = process_exited(process);
    VEC_EACH (state, &snapshot->threads) {
        struct thread *const thread = MAP_GET(struct thread, &process->threads, state->id);
        thread->state = *state;
        exited->revision += thread->folded;
        thread->folded = false;
    }

    const uint64_t revision = exited->revision;
    size_t excess = amount_subtract(map_count(&process->threads),
                                    1 + snapshot->threads.count + MAX_FOLDED_THREADS);
    for (struct thread *thread = map_next(exited), *next; thread; thread = next) {
        next = map_next(thread);
        if (!thread->folded && !snapshot_thread(snapshot, thread->state.id)) {
            thread_add_tallies(exited, thread, true);
            thread_free_tallies(thread);
            thread->folded = true;
            if (!thread->state.end_ns)
                thread->state.end_ns = snapshot->until_ns;
        }
        if (thread->folded && excess) {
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
    process->merged = xzalloc(1, sizeof *process->merged);
    MAP_EACH (const struct thread, thread, &process->threads)
        thread_add_tallies(process->merged, thread, false);
}

static void add_to_tally(struct process *process, struct thread *thread,
                         const struct change *change, const struct stats *stats)
{
    struct tally *const tally = thread_tally(thread, change->path);
    stats_add(&tally->life, stats);
    tally->warnings |= change->warnings;
    if (change->warnings && process->merged)
        thread_tally(process->merged, change->path)->warnings |= change->warnings;
    if (!change->metadata)
        return;
    if (!tally->slowest.count)
        vec_push(&process->with_metadata, tally);
    tally_offer_metadata(tally, (struct slow_metadata){change->metadata, change->metadata_ns,
                                                       process_now(process)->time_ns});
}

static void add_changes(struct process *process, const struct update *update)
{
    struct interval *const interval = vec_last(&process->history);
    struct pool *const pool = process->pool;
    if (!process->merged && update->snapshot.threads.count >= MIN_THREADS_TO_MERGE)
        start_merging(process);
    const bool wants_pool = process->merged || update->snapshot.threads.count > 1;

    struct thread *thread = NULL;
    VEC_EACH (change, &update->changes) {
        const struct stats stats = change_stats(update, change);
        if (!thread || thread->state.id != change->thread)
            thread = process_thread(process, change->thread);
        if (wants_pool)
            pool_add(pool, change->path, &stats);
        add_to_tally(process, thread, change, &stats);
        packed_add(&interval->changes, thread->state.id, change->path, &stats);
    }

    for (size_t i = 0; process->merged && i < pool->used; i++)
        stats_add(&thread_tally(process->merged, pool->sums.items[i].path)->life,
                  &pool->sums.items[i].stats);
    process->has_changes |= update->changes.count > 0;
    interval_seal(interval, pool);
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
        kept_add(&process->kept, slow);
}
