/* Turns updates into the rows of a recording. decoder.h does the reverse. */
#pragma once

#include "model/data/update.h"
#include "store/writer.h"

/* All zeros but for `writer` is a start. */
struct encoder {
    struct writer *writer;
    struct map processes; /* struct encoded_process, by identity id, while more updates may come */
    struct map paths;     /* the id of each path's or facet's row, by its address */
};

/* The update belongs to the next moment that is written. */
void encoder_write(struct encoder *encoder, const struct update *update);
void encoder_free(struct encoder *encoder);
