#include "model/history/replay.h"

/* How far into each thread's tracks the replay has got. */
struct progress {
    size_t next_span[TIERS];
};

static void add_changes(struct update *update, const struct process *process,
                        const struct interval *interval)
{
    VEC_EACH (slice, &interval->changes.slices) {
        struct unpacker change =
            unpacker_of_slice(&process->pool->unpacking, &interval->changes, slice);
        while (unpack_change(&change))
            update_add_change(update, slice->thread, change.path, &change.stats);
    }
}

/* History keeps no metadata or row warnings, so they come from the tallies. */
static void add_marks(struct update *update, const struct process *process, int64_t after_ns,
                      bool is_last)
{
    MAP_EACH (const struct thread, thread, &process->threads) {
        MAP_EACH (const struct tally, tally, &thread->tallies) {
            const struct stats nothing = {0};
            if (is_last && tally->warnings)
                update_add_change(update, thread->state.id, tally->path, &nothing)->warnings =
                    tally->warnings;
            VEC_EACH (metadata, &tally->slowest) {
                if (!period_has((struct period){after_ns, update->snapshot.time_ns},
                                metadata->time_ns))
                    continue;
                struct change *const change =
                    update_add_change(update, thread->state.id, tally->path, &nothing);
                change->metadata = xstrcopy(metadata->text);
                change->metadata_ns = metadata->duration_ns;
            }
        }
    }
}

static void add_track(struct update *update, const struct thread *thread, uint32_t tier,
                      size_t *next, struct period times)
{
    const struct track *const track = &thread->tracks[tier];
    struct span_batch batch = {
        .thread = thread->state.id, .tier = tier, .first_span = update->spans.count};

    VEC_EACH (gap, &track->gaps)
        if (period_has(times, gap->end_ns))
            vec_push(&update->batches, batch)->lost = *gap;

    for (; *next < track->spans.count && track->spans.items[*next].end_ns <= times.to_ns; ++*next) {
        struct span *const span = vec_push(&update->spans, track->spans.items[*next]);
        span->metadata = xstrcopy(span->metadata);
        batch.span_count++;
    }
    if (batch.span_count)
        vec_push(&update->batches, batch);
}

static void skip_track(const struct track *track, size_t *next, int64_t until_ns)
{
    while (*next < track->spans.count && track->spans.items[*next].end_ns <= until_ns)
        ++*next;
}

static void replay_interval(const struct session *session, const struct process *process,
                            const struct interval *interval, struct period period,
                            struct map *progress, const struct sink *sink)
{
    const bool is_first = interval == process->history.items;
    const bool is_newest = interval == vec_last(&process->history);
    const struct period times = {is_first ? WHOLE_LIFE : interval[-1].snapshot.until_ns,
                                 is_newest ? TIME_MAX : interval->snapshot.until_ns};
    struct update update = {.identity = &process->identity};

    snapshot_copy(&update.snapshot, &interval->snapshot);
    update.snapshot.time_ns = MAX(update.snapshot.time_ns, session->moments.items[0]);
    add_changes(&update, process, interval);
    add_marks(&update, process, is_first ? WHOLE_LIFE : interval[-1].snapshot.time_ns,
              is_newest || interval[1].snapshot.time_ns > period.to_ns);
    MAP_EACH (const struct thread, thread, &process->threads) {
        struct progress *const done = MAP_GET(struct progress, progress, thread);
        for (uint32_t tier = 0; tier < TIERS; tier++) {
            if (update.snapshot.time_ns > period.from_ns)
                add_track(&update, thread, tier, &done->next_span[tier], times);
            else
                skip_track(&thread->tracks[tier], &done->next_span[tier], times.to_ns);
        }
    }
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
