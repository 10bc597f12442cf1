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
    int64_t last_span;          /* the highest span id that has been read; zero it when rewinding */
    struct map open_task_cache; /* each live process's latest open tasks (state_decoder.c) */
};

/* Loads the processes, paths and facets into memory, since all other rows refer to them by id. */
void decoder_open(struct decoder *decoder);
/* A running recorder may add spans to old samples, and those spans may have new paths. */
void decoder_load_new_paths(struct decoder *decoder);
void decoder_close(struct decoder *decoder);

/* Returns null, and sets the input's error, if there is no such row. */
const struct path *decoder_path(const struct decoder *decoder, struct sql_value id, bool is_facet);
const char *decoder_name(const struct decoder *decoder, struct sql_value name);

/*
 * Each of these adds a part of a sample (a stored update) to `update`. Call decoder_read_state
 * first. It fills in the identity and the snapshot, except for `time_ns`.
 */
void decoder_read_state(struct decoder *decoder, int64_t id, union sample_row *sample,
                        struct update *update);
void decoder_read_changes(const struct decoder *decoder, int64_t sample, struct update *update);
void decoder_read_spans(struct decoder *decoder, int64_t sample, struct update *update);
void decoder_read_slow(const struct decoder *decoder, int64_t sample, struct update *update);
void decoder_read_stack_samples(const struct decoder *decoder, int64_t sample, int64_t until_ns,
                                stack_samples *samples);
void decoder_free_open_task_cache(struct decoder *decoder);

/* Appends one change, and leaves its path null. */
struct change *change_from_row(struct database *input, const union change_row *row,
                               struct update *update);

/* For an update read without spans: counts all its instances as missing spans since `since_ns`. */
void mark_spans_missing(struct update *update, int64_t since_ns);
