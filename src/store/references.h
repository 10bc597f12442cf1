/* The processes, paths and facets of a recording that is being read, to which its samples refer. */
#pragma once

#include "model/data/update.h"
#include "store/input.h"

/* All zeros but for `input` and `catalog` is empty. */
struct references {
    struct input *input;
    struct catalog *catalog;
    struct map processes;          /* struct identity, by row id */
    struct map paths, facets;      /* const struct path *, by row id */
    int64_t last_path, last_facet; /* the ids that have been loaded */
};

void references_load(struct references *references);
/* A recorder may add to samples that it has written, with paths that are new. */
void references_load_new_paths(struct references *references);
void references_free(struct references *references);

/* Gives null, and fails the input, if there is no such row. */
const struct path *references_path(const struct references *references, struct value id,
                                   bool is_facet);
const char *references_name(const struct references *references, struct value name);

/* From the columns `metadata` and `metadata_pairs`. Allocated, or null. */
struct metadata *value_to_metadata(struct value text, struct value pairs);

static inline uint64_t value_to_amount(struct value value)
{
    return (uint64_t)value_clamped(value, 0, INT64_MAX);
}

static inline int64_t value_to_time(struct value value)
{
    return value_clamped(value, 0, TIME_MAX);
}

static inline uint32_t value_to_unsigned(struct value value)
{
    return (uint32_t)value_clamped(value, 0, UINT32_MAX);
}

static inline int32_t value_to_pid(struct value value)
{
    return (int32_t)value_clamped(value, INT32_MIN, INT32_MAX);
}
