/* Turns the rows of a recording back into updates. Every value is checked or clamped. */
#pragma once

#include "store/state.h"

/* All zeros but for `references` is a start. */
struct decoder {
    const struct references *references;
    struct state_cache cache;
    int64_t last_span; /* that has been read; set it to zero before going back */
};

/* Fills an empty update, but for its moment, from a sample and the rows that belong to it. */
void decoder_read(struct decoder *decoder, int64_t id, union sample_row *sample,
                  struct update *update);
void decoder_free(struct decoder *decoder);
