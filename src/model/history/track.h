/* A track: the spans of one thread in one tier, in the order they ended, and the gaps in them. */
#pragma once

#include "model/data/update.h"

struct track {
    VEC(struct span) spans;
    VEC(struct gap) gaps;
    size_t metadata_bytes;
    /* A program may give its own times, so a span can end this long before an earlier one. */
    int64_t disorder_ns, latest_end_ns;
};

void track_add(struct track *track, const struct span *spans, size_t count);
void track_add_gap(struct track *track, struct gap gap);

/* No span before this index ends at or after the time. */
size_t track_first_ending_from(const struct track *track, int64_t time_ns);

/* Discards a quarter of the spans, oldest first. It spares those up to `keep_ns` if it can. */
void track_trim(struct track *track, int64_t keep_ns);

/* Frees the spans, and records them as gaps in `successor` unless that is null. */
void track_free(struct track *track, struct track *successor);

/* Spare capacity, which may be as large again, is not counted. */
static inline size_t track_bytes(const struct track *track)
{
    return track->spans.count * sizeof(struct span) + track->metadata_bytes;
}
