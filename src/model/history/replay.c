/* Turns a session's history back into updates, so that what is on screen can be saved. */
#include "model/history/session.h"

/* How far into each thread's tracks the replay has got. */
struct progress {
    size_t next_span[TIERS];
};

/* An interval's changes hold no metadata or warnings, so those come from the `path_stats`. */
static void add_metadata_and_warnings(struct update *update, const struct process *process,
                                      int64_t after_ns, bool is_last)
{
    MAP_EACH (const struct thread, thread, &process->threads) {
        MAP_EACH (const struct path_stats, path_stats, &thread->tasks) {
            const struct stats nothing = {0};
            if (is_last && path_stats->warnings)
                update_add_change(update, thread->state.id, path_stats->path, &nothing)->warnings =
                    path_stats->warnings;
            VEC_EACH (slowest, &path_stats->slowest) {
                if (!period_has((struct period){after_ns, update->snapshot.time_ns},
                                slowest->time_ns))
                    continue;
                struct change *const change =
                    update_add_change(update, thread->state.id, path_stats->path, &nothing);
                change->metadata = metadata_copy(slowest->metadata);
                change->metadata_ns = slowest->duration_ns;
            }
        }
    }
}

/* A gap goes into the update in which it ends, or into the last update if it ends later. */
static void add_gaps(struct update *update, const struct track *track, struct span_batch batch,
                     struct period times, bool is_last)
{
    VEC_EACH (gap, &track->gaps)
        if (period_has(times, gap->end_ns) ||
            (is_last && gap->begin_ns < times.to_ns && gap->end_ns > times.to_ns))
            vec_push(&update->batches, batch)->lost = *gap;
}

/* Takes the spans that had ended by a time. If they are not wanted, it counts them as missing. */
static void add_spans(struct update *update, const struct track *track, struct span_batch batch,
                      size_t *next, int64_t until_ns, bool are_wanted)
{
    for (; *next < track->spans.count && track->spans.items[*next].end_ns <= until_ns; ++*next) {
        const struct span *const span = &track->spans.items[*next];
        struct gap *const lost = &batch.lost;
        if (are_wanted) {
            vec_push(&update->spans, *span)->metadata = metadata_copy(span->metadata);
            batch.span_count++;
        } else if (!path_is_facet(span->path)) {
            *lost = (struct gap){lost->count ? MIN(lost->begin_ns, span->begin_ns) : span->begin_ns,
                                 MAX(lost->end_ns, span->end_ns), lost->count + 1};
        }
    }
    if (batch.span_count || batch.lost.count)
        vec_push(&update->batches, batch);
}

static void add_samples(struct update *update, const struct sample_store *store,
                        struct period times)
{
    MAP_EACH (const stack_samples, list, &store->by_thread) {
        const stack_samples found =
            sample_store_find(store, list->items->thread, times.from_ns, times.to_ns, 0);
        VEC_EACH (sample, &found) {
            const struct stack_sample part = sample_clip(*sample, times.from_ns, times.to_ns);
            if (part.count)
                vec_push(&update->samples, part);
        }
    }
}

static void replay_interval(const struct session *session, const struct process *process,
                            const struct interval *interval, struct period period,
                            struct map *progress, const struct sink *sink)
{
    const bool is_first = interval == process->history.items;
    const bool is_newest = interval == vec_last(&process->history);
    const bool is_last = is_newest || interval[1].snapshot.time_ns > period.to_ns;
    const struct period times = {is_first ? WHOLE_LIFE : interval[-1].snapshot.until_ns,
                                 is_newest ? TIME_MAX : interval->snapshot.until_ns};
    struct update update = {.identity = &process->identity};

    snapshot_copy(&update.snapshot, &interval->snapshot);
    update.snapshot.time_ns = MAX(update.snapshot.time_ns, session->moments.items[0]);
    VEC_EACH (slice, &interval->changes.slices) {
        struct unpacker change =
            unpacker_of_slice(&process->accumulator->unpacking, &interval->changes, slice);
        while (unpack_change(&change))
            update_add_change(&update, slice->thread, change.path, &change.stats);
    }
    add_metadata_and_warnings(&update, process,
                              is_first ? WHOLE_LIFE : interval[-1].snapshot.time_ns, is_last);
    MAP_EACH (const struct thread, thread, &process->threads) {
        struct progress *const done = MAP_GET(struct progress, progress, thread);
        for (uint32_t tier = 0; tier < TIERS; tier++) {
            const struct track *const track = &thread->tracks[tier];
            const struct span_batch batch = {thread->state.id, tier,
                                             .first_span = update.spans.count};
            add_gaps(&update, track, batch, times, is_last);
            add_spans(&update, track, batch, &done->next_span[tier], times.to_ns,
                      update.snapshot.time_ns > period.from_ns);
        }
    }
    MAP_EACH (const struct slow_instance, slow, &process->slow.by_id)
        if (period_has(times, slow->end_ns))
            vec_push(&update.slow, slow_copy(slow));
    add_samples(&update, &process->samples, times);
    sink->update(sink->context, &update);
    update_free(&update);
}

void session_replay(const struct session *session, struct period period, const struct sink *sink)
{
    struct map progress = {0};
    VEC_EACH (problem, &session->problems)
        sink_tell_problem(sink, problem);
    VEC_EACH (moment, &session->moments) {
        if (*moment > period.to_ns)
            break;
        VEC_EACH (process, &session->processes) {
            const struct snapshot *const snapshot = process_at(*process, *moment);
            if (snapshot && (snapshot->time_ns == *moment || moment == session->moments.items))
                replay_interval(session, *process, (const struct interval *)snapshot, period,
                                &progress, sink);
        }
        sink->moment(sink->context, *moment);
    }
    map_free(&progress);
}
