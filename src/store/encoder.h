/* Turns updates into the rows of a recording. decoder.h does the reverse. */
#pragma once

#include "model/data/update.h"
#include "store/writer.h"

struct encoded_path {
    int64_t id;          /* of its row */
    int64_t last_moment; /* that used it */
    bool is_facet;
};

/* All zeros but for `writer` is a start. */
struct encoder {
    struct writer *writer;
    struct map processes; /* struct encoded_process, by identity id, while more updates may come */
    struct map paths;     /* struct encoded_path, by the path's address */
};

/* The update belongs to the next moment that is written. */
void encoder_write(struct encoder *encoder, const struct update *update);
void encoder_free(struct encoder *encoder);

/* An id in the table of paths, or for a facet in that of facets. Null for no path. */
struct value encoder_path_id(struct encoder *encoder, const struct path *path);

/* These two add to a sample that has been written. */
void encoder_write_change(struct encoder *encoder, int64_t sample, int64_t seq,
                          const struct update *update, const struct change *change);

struct span_place {
    int64_t sample, until_ns, next_run, next_facet_span;
};
void encoder_write_run(struct encoder *encoder, struct span_place *place,
                       const struct update *update, const struct span_batch *batch);
