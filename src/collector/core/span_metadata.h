/* Keeps the metadata of one ring's recent spans, in a ring of seqlock strings that viewers read. */
#pragma once

#include <stdbool.h>

#include "collector/core/pair_list.h"
#include "segment/layout.h"

/* The ring of strings grows only if strings would be overwritten before a viewer can read them. */
struct span_metadata {
    struct seg_seqlock_string *strings;
    size_t capacity;
    bool is_full_grown;
};

/* Keeps the metadata of the span that `ring` takes next, if there is memory for it. */
void span_metadata_keep(struct span_metadata *store, struct seg_ring *ring,
                        const struct pair_list *metadata);
