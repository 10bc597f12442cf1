/*
 * The flight recorder, `record --when`: a sink that records all statistics, but spans and stacks
 * only around the times when a condition fires.
 *
 * It polls the target often enough that no ring of spans overflows, and merges several polls into
 * each moment that it writes. trigger_evaluator.h finds each time that a condition fires. Firings
 * that follow each other closely are merged here into one trigger.
 *
 * The spans and stacks of the last TRIGGER_BEFORE_NS are buffered, poll by poll. A trigger captures
 * the period around it, whose data is then added to the file (backfill.h). The rest is dropped.
 */
#pragma once

#include "model/history/session.h"
#include "store/write/flight/condition.h"
#include "store/write/recorder.h"

struct flight_recorder_options {
    const condition_list *conditions;
    int64_t delay_ns;       /* the interval between the moments that are written */
    bool is_delay_adaptive; /* between triggers, lengthen the delay if a moment has many rows */
    void (*announce)(const struct trigger *trigger); /* tells the user of each trigger, once */
};

struct flight_recorder;

/* The session must be new. Updates must have their paths from its catalog. */
struct flight_recorder *flight_recorder_create(const struct flight_recorder_options *options,
                                               struct session *session, struct recorder *recorder);
struct sink flight_recorder_sink(struct flight_recorder *flight);

/* Writes the pending statistics as a moment now. */
void flight_recorder_flush(struct flight_recorder *flight);

/* How soon the target should be polled again, for no ring of spans to overflow. */
int64_t flight_recorder_poll_ns(const struct flight_recorder *flight);
uint64_t flight_recorder_trigger_count(const struct flight_recorder *flight);
/* Whether any task so far has matched the glob of the condition with this index. */
bool flight_recorder_has_matched(const struct flight_recorder *flight, size_t condition);

/* Passes all pending data to the writer thread, and frees the flight recorder. */
void flight_recorder_finish(struct flight_recorder *flight);
