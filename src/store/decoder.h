/* Turns the rows of a recording back into updates. Every value is checked or clamped. */
#pragma once

#include "store/state.h"

/* All zeros but for `references` is a start. */
struct decoder {
    const struct references *references;
    struct state_cache cache;
    int64_t last_span; /* that has been read; set it to zero before going back */
    int64_t
        unread_since_ns; /* if not zero, spans are not read, but marked as missing from then on */
};

/* Fills an empty update, but for its moment, from a sample and the rows that belong to it. */
void decoder_read(struct decoder *decoder, int64_t id, union sample_row *sample,
                  struct update *update);
void decoder_free(struct decoder *decoder);

/* The parts of decoder_read. Each adds to the update. */
void decoder_read_state(struct decoder *decoder, int64_t id, union sample_row *sample,
                        struct update *update);
void decoder_read_changes(const struct references *references, int64_t sample,
                          struct update *update);
void decoder_read_slow(const struct references *references, int64_t sample, struct update *update);

/* Says that the spans of the update's changes are missing, from a time to the update's own. */
void decoder_mark_unread(struct update *update, int64_t since_ns);
