/* Adds up the changes of one process over several updates, by thread and path. */
#pragma once

#include "model/data/update.h"

/* `path` is whatever number the caller knows a path by. */
struct sum_key {
    int64_t path;
    uint32_t thread, is_facet;
};

struct sum {
    const struct path *path; /* that of the changes, which may be null */
    struct stats stats;
    uint32_t warnings;
    struct metadata *metadata; /* of the slowest instance that had any */
    uint64_t metadata_ns;
};

/* All zeros is empty. */
struct sums {
    struct map by_key;     /* struct sum */
    struct update scratch; /* for a change on its way in */
};

/* Adds one of an update's changes. */
void sums_add(struct sums *sums, struct sum_key key, const struct update *update,
              const struct change *change);

/* Adds a sum to the one that has another key, and removes it. */
void sums_move(struct sums *sums, struct sum *sum, struct sum_key key);

/* It borrows the metadata, and its buckets are all of the sum's histogram. */
struct change sum_as_change(const struct sum *sum);
/* Appends the sum to an update's changes. */
void sum_export(const struct sum *sum, struct update *update);
void sums_free(struct sums *sums);

static inline const struct sum_key *sum_key_of(const struct sum *sum)
{
    return map_key(sum);
}
