/*
 * The flight recorder. It takes moments far more often than it writes them, keeps all statistics,
 * and keeps spans and stacks only around the times when a condition holds.
 */
#pragma once

#include "model/history/session.h"
#include "store/flight/condition.h"
#include "store/flight/scribe.h"

struct flight_plan {
    const condition_list *conditions;
    int64_t delay_ns; /* between the moments that are written */
    bool may_stretch; /* that delay in quiet times, if the program has many rows */
    void (*announce)(const struct trigger *trigger); /* called once for each */
};

struct flight;

/* The session must be new. Updates must have their paths from its catalog. */
struct flight *flight_create(const struct flight_plan *plan, struct session *session,
                             struct scribe *scribe);
struct sink flight_sink(struct flight *flight);

/* Writes what it has as a moment now. */
void flight_flush(struct flight *flight);

/* How soon the next moment should be taken, for no ring of spans to overflow. */
int64_t flight_look_ns(const struct flight *flight);
uint64_t flight_trigger_count(const struct flight *flight);
/* Whether any task so far had a name that the condition with this index asks for. */
bool flight_has_matched(const struct flight *flight, size_t condition);

/* Gives the scribe all that is left, and frees the flight recorder. */
void flight_finish(struct flight *flight);
