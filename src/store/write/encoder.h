/*
 * Turns updates into the rows of a recording; read/decoder.h does the reverse.
 *
 * Between moments the encoder knows paths only by their contents, so the catalog may free unused
 * paths while a recorder runs for months.
 */
#pragma once

#include "store/write/db_writer.h"

/* Set `writer`, and zero the rest. */
struct encoder {
    struct db_writer *writer;
    struct map processes; /* struct encoded_process, by identity id, while more updates may come */
    struct map path_ids;  /* row ids by a path's address, until encoder_release_paths */
    struct map recent_rows, older_rows; /* row ids by a path's contents, in two generations */
    bytes key;                          /* scratch space */
    int64_t last_backfilled_sample;     /* spans may be added only to this sample or a later one */
};

/* The update belongs to the next moment that is written. */
void encoder_write(struct encoder *encoder, const struct update *update);
void encoder_free(struct encoder *encoder);

/* The path's id in the table `path` or `facet`, where it is added if new. NULL for no path. */
struct sql_value encoder_path_id(struct encoder *encoder, const struct path *path);

/* Forgets the addresses of paths, so that their catalog may free them. */
void encoder_release_paths(struct encoder *encoder);

/* The row borrows the change's metadata. Free it with change_row_free. */
union change_row change_to_row(const struct update *update, const struct change *change,
                               struct sql_value path_id);
void change_row_free(union change_row *row);

/* Where the next spans of a sample (a stored update) go. A run is a stored batch of spans. */
struct span_cursor {
    int64_t sample, until_ns, next_run, next_facet_span, next_stack_sample;
};

/* These add to a sample that has been written. */
void encoder_write_change(struct encoder *encoder, int64_t sample, int64_t seq,
                          const struct update *update, const struct change *change);
void encoder_write_run(struct encoder *encoder, struct span_cursor *cursor,
                       const struct update *update, const struct span_batch *batch);
void encoder_write_stack_sample(struct encoder *encoder, struct span_cursor *cursor,
                                const struct stack_sample *sample);
