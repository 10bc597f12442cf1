/* Adds an update to its process: to the threads, their sums and spans, and the history. */
#include "model/history/process.h"

/* So many exited threads that snapshots no longer list still keep their spans for the timeline. */
enum { MAX_UNLISTED_THREADS = 256 };

enum {
    /* A task with less history than this, such as a main loop, has nothing to be compared with. */
    STUCK_MIN_HISTORY = 8,
    STUCK_TIMES_P99 = 10,
    STUCK_MIN_NS = 500 * NS_PER_MS,
};

static void update_threads(struct process *process, const struct snapshot *snapshot)
{
    struct thread *const exited = process_exited(process);
    VEC_EACH (state, &snapshot->threads) {
        struct thread *const thread = MAP_GET(struct thread, &process->threads, state->id);
        thread->state = *state;
        exited->revision += thread->is_unlisted;
        thread->is_unlisted = false;
    }

    size_t excess = amount_subtract(map_count(&process->threads),
                                    1 + snapshot->threads.count + MAX_UNLISTED_THREADS);
    for (struct thread *thread = map_next(exited), *next; thread; thread = next) {
        next = map_next(thread);
        if (!thread->is_unlisted && !snapshot_thread(snapshot, thread->state.id)) {
            thread_add_stats(exited, thread);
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
}

static void note_warnings_and_metadata(struct path_stats *path_stats, const struct change *change,
                                       int64_t time_ns)
{
    path_stats->warnings |= change->warnings;
    path_stats_offer_metadata(
        path_stats, (struct slow_metadata){change->metadata, change->metadata_ns, time_ns});
}

static void add_changes(struct process *process, const struct update *update)
{
    struct interval *const interval = vec_last(&process->history);
    struct accumulator *const accumulator = process->accumulator;
    struct thread *thread = NULL;
    VEC_EACH (change, &update->changes) {
        const struct stats stats = change_stats(update, change);
        if (!thread || thread->state.id != change->thread)
            thread = process_thread(process, change->thread);
        struct path_stats *const own = thread_path_stats(thread, change->path);
        stats_add(&own->life, &stats);
        accumulator_add(accumulator, change->path, &stats);
        if (change->warnings || change->metadata) {
            note_warnings_and_metadata(own, change, update->snapshot.time_ns);
            note_warnings_and_metadata(thread_path_stats(process->all_threads, change->path),
                                       change, update->snapshot.time_ns);
        }
        /* This id stays in history, so that a saved copy of the session has it too. */
        const bool is_summed = change->thread == SUMMED_HISTOGRAMS;
        process->has_summed_histograms |= is_summed;
        packed_add(&interval->changes, is_summed ? SUMMED_HISTOGRAMS : thread->state.id,
                   change->path, &stats);
    }

    for (size_t i = 0; i < accumulator->used; i++)
        stats_add(&thread_path_stats(process->all_threads, accumulator->sums.items[i].path)->life,
                  &accumulator->sums.items[i].stats);
    interval_seal(interval, accumulator);
}

static void add_spans(struct process *process, const struct update *update)
{
    VEC_EACH (batch, &update->batches) {
        struct thread *const thread = process_thread(process, batch->thread);
        if (batch->lost.count)
            track_add_gap(&thread->tracks[batch->tier], batch->lost);
        /* A recording that kept no spans here still shows that the thread made progress. */
        if (batch->lost.count && !batch->span_count)
            thread->last_end_ns = MAX(thread->last_end_ns, batch->lost.end_ns);
        if (!batch->span_count)
            continue;

        const struct span *const spans = update->spans.items + batch->first_span;
        track_add(&thread->tracks[batch->tier], spans, batch->span_count);
        size_t newest = batch->span_count - 1;
        while (newest > 0 && !path_is_ordinary_task(spans[newest].path))
            newest--;
        if (path_is_ordinary_task(spans[newest].path))
            thread->last_end_ns = MAX(thread->last_end_ns, spans[newest].end_ns);
    }
}

/* Sets `usual_ns` in tasks open far longer than their past instances; see open_task_is_stuck. */
static void mark_stuck_tasks(const struct process *process, struct snapshot *snapshot)
{
    struct map p99s = {0}; /* by path, since thousands of tasks of one path can be stuck */
    VEC_EACH (task, &snapshot->open) {
        task->usual_ns = 0;
        /* Time spent waiting for a CPU does not count. The rule `starved` covers that. */
        const uint64_t own_ns = amount_subtract(task->age_ns, task->measures.ready_ns);
        if (own_ns < STUCK_MIN_NS || task->stopped || path_kind(task->path)->may_be_instant)
            continue;
        const int64_t idle_ns =
            snapshot->until_ns - process_thread(process, task->thread)->last_end_ns;
        if (path_is_ordinary_task(task->path) && idle_ns < STUCK_MIN_NS)
            continue;

        const struct stats *const past = process_path_stats(process, task->path);
        if (past->totals.count < STUCK_MIN_HISTORY || own_ns <= past->max_ns)
            continue;
        uint64_t *const p99_ns = MAP_GET(uint64_t, &p99s, task->path);
        if (!*p99_ns)
            *p99_ns = MAX(stats_percentile_ns(past, 0.99), 1);
        if (own_ns / STUCK_TIMES_P99 > *p99_ns)
            task->usual_ns = *p99_ns;
    }
    map_free(&p99s);
}

/* Thousands of threads may wait for locks, so each holder is looked up once, and not by a scan. */
static void find_holders(struct snapshot *snapshot)
{
    struct map ids = {0}; /* by tid, only of the threads that hold an awaited lock */
    VEC_EACH (thread, &snapshot->threads)
        if (thread->holder_tid)
            MAP_GET(uint32_t, &ids, thread->holder_tid);
    if (!map_count(&ids))
        return;
    VEC_EACH (thread, &snapshot->threads) {
        uint32_t *const id = MAP_FIND(uint32_t, &ids, thread->tid);
        if (id && !thread->end_ns)
            *id = thread->id;
    }
    VEC_EACH (thread, &snapshot->threads)
        if (thread->holder_tid)
            thread->holder_id = *MAP_GET(uint32_t, &ids, thread->holder_tid);
    map_free(&ids);
}

void apply_update(struct process *process, const struct update *update)
{
    struct snapshot *const snapshot = &vec_push(&process->history, (struct interval){0})->snapshot;
    snapshot_copy(snapshot, &update->snapshot);
    /* A report looks up the open tasks of each of thousands of threads. */
    vec_sort_by(task, &snapshot->open, task->thread);
    vec_sort_by(facet, &snapshot->open_facets, facet->thread);
    update_threads(process, &update->snapshot);
    add_changes(process, update);
    add_spans(process, update);
    VEC_EACH (slow, &update->slow)
        slow_store_add(&process->slow, slow);
    sample_store_add(&process->samples, &update->samples);
    mark_stuck_tasks(process, snapshot);
    find_holders(snapshot);
}
