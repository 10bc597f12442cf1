/*
 * Merges the updates of several moments into one update for each process, which has the latest
 * snapshot and the sum of the changes. The results own their data, so this is also how the store
 * copies an update that it must hold.
 */
#pragma once

#include "model/data/update.h"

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

/* The parts of an update that can be merged. */
enum merger_part {
    MERGE_STATISTICS = 1, /* all but spans and stacks; spans left out count as missing */
    MERGE_SPANS = 2,      /* and timed samples */
    MERGE_STACKS = 4,     /* the changes of sampled functions */
};

void merger_add(struct merger *merger, const struct update *update, unsigned parts);

/* Empties the merger. Free the result. */
owned_updates merger_take(struct merger *merger);
void owned_updates_free(owned_updates *updates);
void merger_free(struct merger *merger);

/* Whether the update has anything for MERGE_SPANS. */
static inline bool update_has_timeline(const struct update *update)
{
    return update->spans.count || update->samples.count;
}

static inline bool change_is_stack(const struct change *change)
{
    return change->path->key.kind == KIND_FUNCTION;
}
