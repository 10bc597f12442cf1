/* Turns the rows of a recording back into updates. Every value is checked or clamped. */
#pragma once

#include "store/read/state_decoder.h"

/* Set `references`, and zero the rest. */
struct decoder {
    const struct references *references;
    struct map open_task_cache; /* for state_decode */
    int64_t last_span;          /* the highest span id that has been read; zero it when rewinding */
    /* If not zero, spans are not read, and a gap from this time on takes their place. */
    int64_t skip_spans_since_ns;
};

/* Fills an empty update, except for its moment, from a sample and the rows that it owns. */
void decoder_read(struct decoder *decoder, int64_t id, union sample_row *sample,
                  struct update *update);

/* The parts of decoder_read. Each adds to the update. */
void decoder_read_state(struct decoder *decoder, int64_t id, union sample_row *sample,
                        struct update *update);
void decoder_read_changes(const struct references *references, int64_t sample,
                          struct update *update);
void decoder_read_slow(const struct references *references, int64_t sample, struct update *update);

/* Appends one change, and leaves its path null. */
struct change *change_from_row(struct db_input *input, const union change_row *row,
                               struct update *update);

/* Adds gaps from `since_ns` on, which count every instance in the update's changes as missing. */
void mark_spans_missing(struct update *update, int64_t since_ns);
