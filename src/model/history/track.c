#include "model/history/track.h"

enum { MAX_GAPS = 512 };

void track_add(struct track *track, const struct span *spans, size_t count)
{
    const size_t first = track->spans.count;
    vec_append(&track->spans, spans, count);
    for (size_t i = 0; i < count; i++) {
        track->latest_end_ns = MAX(track->latest_end_ns, spans[i].end_ns);
        track->disorder_ns = MAX(track->disorder_ns, track->latest_end_ns - spans[i].end_ns);
        if (spans[i].metadata) {
            track->spans.items[first + i].metadata = metadata_copy(spans[i].metadata);
            track->metadata_bytes += metadata_size(spans[i].metadata);
        }
    }
}

size_t track_first_ending_from(const struct track *track, int64_t time_ns)
{
    return vec_partition_point(span, &track->spans, span->end_ns + track->disorder_ns < time_ns);
}

static void widen(struct gap *gap, const struct gap *other)
{
    gap->begin_ns = MIN(gap->begin_ns, other->begin_ns);
    gap->end_ns = MAX(gap->end_ns, other->end_ns);
    gap->count = amount_add(gap->count, other->count);
}

void track_add_gap(struct track *track, struct gap gap)
{
    size_t kept = 0;
    VEC_EACH (other, &track->gaps) {
        if (other->begin_ns <= gap.end_ns && other->end_ns >= gap.begin_ns)
            widen(&gap, other);
        else
            track->gaps.items[kept++] = *other;
    }
    track->gaps.count = kept;
    vec_push(&track->gaps, gap);

    /* A gap that is too wide only hides idle time, so the oldest gaps may be merged. */
    if (track->gaps.count > MAX_GAPS) {
        widen(&track->gaps.items[1], &track->gaps.items[0]);
        vec_remove(&track->gaps, 0, 1);
    }
}

static void discard_spans(struct track *track, size_t first, size_t count, struct track *successor)
{
    struct gap gap = {.begin_ns = TIME_MAX, .count = count};
    for (size_t i = first; i < first + count; i++) {
        const struct span *const span = &track->spans.items[i];
        gap.begin_ns = MIN(gap.begin_ns, span->begin_ns);
        gap.end_ns = MAX(gap.end_ns, span->end_ns);
        if (span->metadata) {
            track->metadata_bytes -= metadata_size(span->metadata);
            free(span->metadata);
        }
    }
    vec_remove(&track->spans, first, count);
    if (successor && count)
        track_add_gap(successor, gap);
}

void track_trim(struct track *track, int64_t keep_ns)
{
    const size_t count = track->spans.count;
    const size_t quarter = (count + 3) / 4;
    size_t first = count;
    while (first > 0 && track->spans.items[first - 1].begin_ns > keep_ns)
        first--;

    discard_spans(track, count - first >= 2 * quarter ? first : 0, quarter, track);

    /* A busy track will grow again at once, so it keeps some spare capacity. */
    if (track->spans.capacity > 2 * track->spans.count) {
        track->spans.capacity = track->spans.count + track->spans.count / 2;
        track->spans.items =
            xresize(track->spans.items, track->spans.capacity, sizeof(struct span));
    }
}

void track_free(struct track *track, struct track *successor)
{
    discard_spans(track, 0, track->spans.count, successor);
    if (successor)
        VEC_EACH (gap, &track->gaps)
            track_add_gap(successor, *gap);
    vec_free(&track->spans);
    vec_free(&track->gaps);
}
