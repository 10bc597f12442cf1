/*
 * Adds up the changes of one process over several updates, by thread and path. All summing in the
 * store goes through here: merging updates, checkpoints and seeking. The sums are a map from struct
 * change_key to struct change_sum.
 */
#pragma once

#include "model/data/update.h"

struct change_key {
    int64_t path; /* the path's address or the id of its row, as the caller chooses */
    uint32_t thread, is_facet;
};

struct change_sum {
    const struct path *path; /* null if the changes had only a row id */
    struct stats stats;
    uint32_t warnings;         /* a bit for each warning code */
    struct metadata *metadata; /* of the slowest instance that had any */
    uint64_t metadata_ns;      /* the duration of that instance */
};

/* Adds the change to the sum with this key. `update` holds the change's histogram. */
void change_sums_add(struct map *sums, struct change_key key, const struct update *update,
                     const struct change *change);
/* Appends a copy of the sum to the update's changes. */
struct change *change_sum_export(const struct change_sum *sum, struct update *update);
void change_sums_free(struct map *sums);
