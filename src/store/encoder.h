/* Turns updates into the rows of a recording. decoder.h does the reverse. */
#pragma once

#include "model/data/update.h"
#include "store/writer.h"

/* All zeros but for `writer` is a start. */
struct encoder {
    struct writer *writer;
    struct map processes; /* struct encoded_process, by identity id, while more updates may come */
    struct map path_ids;  /* by a path's address, until encoder_release_paths */
    struct map recent_rows, older_rows; /* the ids of paths, by the contents of their rows */
    int64_t last_detail_sample;         /* spans must lie in the order of their samples */
};

/* The update belongs to the next moment that is written. */
void encoder_write(struct encoder *encoder, const struct update *update);
void encoder_free(struct encoder *encoder);

/* An id in the table of paths, or for a facet in that of facets. Null for no path. */
struct value encoder_path_id(struct encoder *encoder, const struct path *path);

/* Forgets the addresses of paths, so that their catalog may free them. */
void encoder_release_paths(struct encoder *encoder);

/* These two add to a sample that has been written. */
void encoder_write_change(struct encoder *encoder, int64_t sample, int64_t seq,
                          const struct update *update, const struct change *change);

struct span_place {
    int64_t sample, until_ns, next_run, next_facet_span;
};
void encoder_write_run(struct encoder *encoder, struct span_place *place,
                       const struct update *update, const struct span_batch *batch);
