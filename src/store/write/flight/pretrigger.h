/*
 * The pre-trigger buffer. It holds the spans and stacks of the last TRIGGER_BEFORE_NS, poll by
 * poll. A trigger captures a period, whose data is then backfilled into the recording. Data that
 * grows too old without being captured is dropped.
 */
#pragma once

#include "store/write/recorder.h"

struct buffered_poll {
    struct backfill backfill; /* its time is zero until the poll's moment has been written */
    int64_t time_ns;
    bool is_decided; /* all data that it still has is to be written */
};

/* All zeros is empty. */
struct pretrigger_buffer {
    VEC(struct buffered_poll) polls;
    struct merger next; /* add the spans and stacks of the poll in progress here */
    int64_t newest_ns;
    int64_t until_ns; /* the end of the last captured period */
};

void pretrigger_add_moment(struct pretrigger_buffer *buffer, int64_t time_ns);

/* Captures a period: the part that is already buffered, and the part that is still to come. */
void pretrigger_capture(struct pretrigger_buffer *buffer, int64_t from_ns, int64_t until_ns);

/* Whether the poll that follows `time_ns` falls in a captured period. */
static inline bool pretrigger_captures_after(const struct pretrigger_buffer *buffer,
                                             int64_t time_ns)
{
    return time_ns < buffer->until_ns;
}

/* Notes that the statistics of all polls so far have been written, in the moment at `time_ns`. */
void pretrigger_mark_written(struct pretrigger_buffer *buffer, int64_t time_ns);

/* Backfills each written moment whose polls are all decided. `is_end` decides all that remain. */
void pretrigger_flush(struct pretrigger_buffer *buffer, struct recorder *recorder, bool is_end);
void pretrigger_free(struct pretrigger_buffer *buffer);
