/*
 * Keeps a session's history, spans and slow instances within their memory budgets.
 *
 * Two neighbouring intervals add up to one, so history is downsampled without losing a count. Spans
 * cannot be merged: the fullest tracks discard some and record a gap in their place, so that the
 * timeline can tell missing data from idle time.
 */
#include "model/history/session.h"

/* A moment older than RECENT_NS is OLD_DISCOUNT times less worth keeping. */
enum { MIN_MOMENTS = 16, MAX_MOMENTS = 4096, OLD_DISCOUNT = 32 };

static void merge_into_later(const struct process *process, const struct interval *earlier,
                             struct interval *later)
{
    struct packed merged = {0};
    MAP_EACH (const struct thread, thread, &process->threads) {
        process_accumulate(process, earlier, thread);
        process_accumulate(process, later, thread);
        accumulator_drain(process->accumulator, &merged, thread->state.id);
    }
    if (earlier->summed.data.count || later->summed.data.count) {
        process_accumulate(process, earlier, process->all_threads);
        process_accumulate(process, later, process->all_threads);
    }
    packed_free(&later->changes);
    later->changes = merged;
    interval_seal(later, process->accumulator);
}

/* Merges the interval that ends at a moment into the interval of the next moment. */
static void drop_moment(struct process *process, int64_t time_ns, int64_t next_ns)
{
    const struct snapshot *const snapshot = process_at(process, time_ns);
    if (!snapshot || snapshot->time_ns != time_ns)
        return;

    /* A snapshot is the first member of its interval. */
    const size_t index = (size_t)((const struct interval *)snapshot - process->history.items);
    struct interval *const interval = &process->history.items[index];
    if (interval == vec_last(&process->history) || interval[1].snapshot.time_ns != next_ns) {
        interval->snapshot.time_ns = next_ns;
        return;
    }
    merge_into_later(process, interval, interval + 1);
    interval_free(interval);
    vec_remove(&process->history, index, 1);
}

static bool is_pinned(const struct session *session, int64_t time_ns)
{
    VEC_EACH (period, &session->pinned)
        if ((*period)->from_ns == time_ns || (*period)->to_ns == time_ns)
            return true;
    return false;
}

/* The moment whose neighbours are closest together for its age. Recent minutes are favoured. */
static size_t choose_moment_to_drop(const struct session *session)
{
    const int64_t *const moments = session->moments.items;
    size_t chosen = 0;
    double min_worth = 0;
    for (size_t i = 1; i + 1 < session->moments.count; i++) {
        const int64_t age_ns = session_newest(session) - moments[i];
        const double worth = (double)(moments[i + 1] - moments[i - 1]) / (double)age_ns /
                             (age_ns > RECENT_NS ? OLD_DISCOUNT : 1);
        if ((!chosen || worth < min_worth) && !is_pinned(session, moments[i])) {
            chosen = i;
            min_worth = worth;
        }
    }
    return chosen;
}

/* The newest interval of each process is left out, since it cannot be merged into a later one. */
static size_t history_bytes(const struct session *session)
{
    size_t size = 0;
    VEC_EACH (process, &session->processes)
        for (size_t i = 0; i + 1 < (*process)->history.count; i++)
            size += interval_bytes(&(*process)->history.items[i]);
    return size;
}

static void downsample_history(struct session *session)
{
    while (session->moments.count > MAX_MOMENTS ||
           (session->moments.count > MIN_MOMENTS &&
            history_bytes(session) > session->history_budget)) {
        const size_t index = choose_moment_to_drop(session);
        const int64_t *const moment = &session->moments.items[index];
        VEC_EACH (process, &session->processes)
            drop_moment(*process, moment[0], moment[1]);
        vec_remove(&session->moments, index, 1);
    }
}

/* Trims the tracks that are above a size limit, and lowers the limit until all fit. */
static void trim_spans(struct session *session)
{
    for (size_t limit = SIZE_MAX;;) {
        size_t total = 0, largest = 0;
        VEC_EACH (process, &session->processes) {
            MAP_EACH (struct thread, thread, &(*process)->threads) {
                for (struct track *track = thread->tracks; track < thread->tracks + TIERS;
                     track++) {
                    if (track_bytes(track) > limit)
                        track_trim(track, session->keep_spans_ns);
                    total += track_bytes(track);
                    largest = MAX(largest, track_bytes(track));
                }
            }
        }
        if (total <= session->span_budget)
            return;
        limit = largest / 8 * 7;
    }
}

/* The processes that retain most are trimmed first, by the same kind of falling limit. */
static void trim_slow(struct session *session)
{
    for (size_t limit = session->slow_budget;; limit /= 2) {
        size_t total = 0;
        VEC_EACH (process, &session->processes) {
            slow_store_trim(&(*process)->slow, limit);
            total += (*process)->slow.bytes;
        }
        if (total <= session->slow_budget)
            return;
    }
}

void session_trim(struct session *session)
{
    downsample_history(session);
    trim_spans(session);
    trim_slow(session);
    session_trim_samples(session);
}
