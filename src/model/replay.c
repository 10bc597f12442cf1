/* Turns a session's history back into samples, so that what is on screen can be saved. */
#include "model/session.h"

/* How far into each thread's tracks the replay has got. */
struct progress {
    size_t next_span[TIERS];
};

static void add_changes(struct sample *sample, const struct interval *interval)
{
    VEC_EACH (run, &interval->changes.runs) {
        struct unpacker change = unpacker_of_run(&interval->changes, run);
        while (unpack_change(&change))
            sample_add_change(sample, run->thread, change.path, &change.stats);
    }
}

/* History keeps no notes or row warnings, so they come from the cells. */
static void add_marks(struct sample *sample, const struct process *process, int64_t after_ns,
                      bool is_last)
{
    MAP_EACH (const struct thread, thread, &process->threads) {
        MAP_EACH (const struct cell, cell, &thread->cells) {
            const struct stats nothing = {0};
            if (is_last && cell->warnings)
                sample_add_change(sample, thread->state.id, cell->path, &nothing)->warnings =
                    cell->warnings;
            VEC_EACH (note, &cell->notes) {
                if (!window_has((struct window){after_ns, sample->snapshot.time_ns}, note->time_ns))
                    continue;
                struct change *const change =
                    sample_add_change(sample, thread->state.id, cell->path, &nothing);
                change->note = xstrcopy(note->text);
                change->note_ns = note->duration_ns;
            }
        }
    }
}

static void add_track(struct sample *sample, const struct thread *thread, uint32_t tier,
                      size_t *next, struct window times)
{
    const struct track *const track = &thread->tracks[tier];
    struct span_run run = {
        .thread = thread->state.id, .tier = tier, .first_span = sample->spans.count};

    VEC_EACH (gap, &track->gaps)
        if (window_has(times, gap->end_ns))
            vec_push(&sample->runs, run)->lost = *gap;

    for (; *next < track->spans.count && track->spans.items[*next].end_ns <= times.to_ns; ++*next) {
        struct span *const span = vec_push(&sample->spans, track->spans.items[*next]);
        span->note = xstrcopy(span->note);
        run.span_count++;
    }
    if (run.span_count)
        vec_push(&sample->runs, run);
}

static void skip_track(const struct track *track, size_t *next, int64_t until_ns)
{
    while (*next < track->spans.count && track->spans.items[*next].end_ns <= until_ns)
        ++*next;
}

static void replay_interval(const struct session *session, const struct process *process,
                            const struct interval *interval, struct window window,
                            struct map *progress, const struct sink *sink)
{
    const bool is_first = interval == process->history.items;
    const bool is_newest = interval == vec_last(&process->history);
    const struct window times = {is_first ? WHOLE_LIFE : interval[-1].snapshot.until_ns,
                                 is_newest ? TIME_MAX : interval->snapshot.until_ns};
    struct sample sample = {.identity = &process->identity};

    snapshot_copy(&sample.snapshot, &interval->snapshot);
    sample.snapshot.time_ns = MAX(sample.snapshot.time_ns, session->moments.items[0]);
    add_changes(&sample, interval);
    add_marks(&sample, process, is_first ? WHOLE_LIFE : interval[-1].snapshot.time_ns,
              is_newest || interval[1].snapshot.time_ns > window.to_ns);
    MAP_EACH (const struct thread, thread, &process->threads) {
        struct progress *const done = MAP_GET(struct progress, progress, thread);
        for (uint32_t tier = 0; tier < TIERS; tier++) {
            if (sample.snapshot.time_ns > window.from_ns)
                add_track(&sample, thread, tier, &done->next_span[tier], times);
            else
                skip_track(&thread->tracks[tier], &done->next_span[tier], times.to_ns);
        }
    }
    sink->sample(sink->context, &sample);
    sample_free(&sample);
}

void session_replay(const struct session *session, struct window window, const struct sink *sink)
{
    struct map progress = {0};
    VEC_EACH (moment, &session->moments) {
        if (*moment > window.to_ns)
            break;
        VEC_EACH (process, &session->processes) {
            const struct snapshot *const snapshot = process_at(*process, *moment);
            if (snapshot && (snapshot->time_ns == *moment || moment == session->moments.items))
                replay_interval(session, *process, (const struct interval *)snapshot, window,
                                &progress, sink);
        }
        sink->moment(sink->context, *moment);
    }
    map_free(&progress);
}
