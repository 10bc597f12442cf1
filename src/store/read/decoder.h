/* Turns the rows of a recording back into updates. Every value is checked or clamped. */
#pragma once

#include "store/read/db_input.h"

/* Set `input` and `catalog`, and zero the rest. Names and paths go into the catalog. */
struct decoder {
    struct database *input;
    struct catalog *catalog;
    struct map processes;          /* struct identity, by row id */
    struct map paths, facets;      /* const struct path *, by row id */
    int64_t last_path, last_facet; /* the highest ids that have been loaded */
    int64_t last_span;     /* the highest span id that has been read; zero it when rewinding */
    struct map open_lists; /* the last open tasks of each live process; see state_decoder.c */
};

/* Loads the processes, paths and facets into memory, since all other rows refer to them by id. */
void decoder_open(struct decoder *decoder);
/* A running recorder may add spans to old samples, and those spans may have new paths. */
void decoder_load_new_paths(struct decoder *decoder);
void decoder_close(struct decoder *decoder);

/* Returns null, and fails the input, if there is no such row. */
const struct path *decoder_path(const struct decoder *decoder, struct sql_value id, bool is_facet);
const char *decoder_name(const struct decoder *decoder, struct sql_value name);

/* Each adds a part of a sample to an update. The state comes first, and lacks only the moment. */
void decoder_read_state(struct decoder *decoder, int64_t id, union sample_row *sample,
                        struct update *update);
void decoder_read_changes(const struct decoder *decoder, int64_t sample, struct update *update);
void decoder_read_spans(struct decoder *decoder, int64_t sample, struct update *update);
void decoder_read_slow(const struct decoder *decoder, int64_t sample, struct update *update);
void decoder_free_open_lists(struct decoder *decoder);

/* Appends one change, and leaves its path null. */
struct change *change_from_row(struct database *input, const union change_row *row,
                               struct update *update);

/* Adds gaps from `since_ns` on, which count every instance in the update's changes as missing. */
void mark_spans_missing(struct update *update, int64_t since_ns);
