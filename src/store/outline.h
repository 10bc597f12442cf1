/* What a recording keeps for its overview: the latency of its main tasks, and its triggers. */
#pragma once

#include "model/data/overview.h"
#include "store/encoder.h"
#include "store/recording.h"

/* The tasks that have ended in the moment that is being written. All zeros is none. */
struct outline {
    struct map by_name;
};

void outline_add(struct outline *outline, const struct update *update);
/* Writes the busiest and the slowest, for the next moment that is written, and empties it. */
void outline_write(struct outline *outline, struct encoder *encoder);

/* A trigger with the id of an earlier one replaces it. */
void outline_write_trigger(struct writer *writer, int64_t id, const struct trigger *trigger);

/* These add to what the overview has. Neither reads a span. */
void outline_read_triggers(struct recording *recording, struct overview *overview);
void outline_read_latency(struct recording *recording, struct overview *overview);
