/* Joins the updates of several moments into one for each process. */
#pragma once

#include "store/sums.h"

/* An update that owns its identity. */
struct owned_update {
    struct identity identity;
    struct update update;
};

typedef VEC(struct owned_update *) owned_updates;

/* All zeros is empty. */
struct merger {
    struct map processes; /* by identity id */
};

/* What is taken of an update. Detail is spans and sampled stacks, and the rest is statistics. */
enum merger_part {
    MERGE_STATISTICS = 1, /* unless the spans are taken too, those of tasks count as missing */
    MERGE_SPANS = 2,
    MERGE_STACKS = 4,
    MERGE_DETAIL = MERGE_SPANS | MERGE_STACKS,
};

void merger_add(struct merger *merger, const struct update *update, unsigned parts);

/* Marks its names and paths as in use; see model/data/collect.h. */
void merger_mark(const struct merger *merger, struct catalog *catalog);

/* Empties the merger. Free the result. */
owned_updates merger_take(struct merger *merger);
void owned_updates_free(owned_updates *updates);
void merger_free(struct merger *merger);

/* Makes a gap hold another too. Either may be empty. */
void gap_add(struct gap *gap, struct gap more);

static inline bool change_is_stack(const struct change *change)
{
    return change->path->key.kind == KIND_FUNCTION;
}
