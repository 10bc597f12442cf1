/*
 * Holds the spans and stacks of the last seconds, until it is known whether a trigger wants them.
 * A look is one moment of the source. Several looks make one moment of the recording.
 */
#pragma once

#include "store/flight/scribe.h"

struct look {
    struct detail detail; /* its time is zero until its moment has been written */
    int64_t time_ns;
    bool is_decided; /* what it still has is to be kept */
};

/* All zeros is empty. */
struct hold {
    VEC(struct look) looks;
    struct merger next; /* the look that is arriving */
    int64_t newest_ns;
    int64_t until_ns; /* all is kept up to here */
};

void hold_take_update(struct hold *hold, const struct update *update);
void hold_take_moment(struct hold *hold, int64_t time_ns);

/* Keeps all that is held of a period, and all that is yet to come of it. */
void hold_keep(struct hold *hold, int64_t from_ns, int64_t until_ns);

/* Whether the look that follows one at this time is kept whole. */
static inline bool hold_keeps_after(const struct hold *hold, int64_t time_ns)
{
    return time_ns < hold->until_ns;
}

/* Says that the looks so far have been written, without their detail, as one moment. */
void hold_note_written(struct hold *hold, int64_t time_ns);

/* Passes on the moments about which all is known. At the end that is all of them. */
void hold_release(struct hold *hold, struct scribe *scribe, bool is_end);
void hold_free(struct hold *hold);
