/*
 * Loads the processes, paths and facets of a recording into memory, since all other rows refer to
 * them by id. Names and paths go into the caller's catalog.
 */
#pragma once

#include "store/read/db_input.h"

/* Set `input` and `catalog`, and zero the rest. */
struct references {
    struct db_input *input;
    struct catalog *catalog;
    struct map processes;          /* struct identity, by row id */
    struct map paths, facets;      /* const struct path *, by row id */
    int64_t last_path, last_facet; /* the highest ids that have been loaded */
};

void references_load(struct references *references);
/* A running recorder may add spans to old samples, and those spans may have new paths. */
void references_load_new_paths(struct references *references);
void references_free(struct references *references);

/* Returns null, and fails the input, if there is no such row. */
const struct path *references_path(const struct references *references, struct sql_value id,
                                   bool is_facet);
const char *references_name(const struct references *references, struct sql_value name);
