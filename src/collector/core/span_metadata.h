/* The metadata of one ring's recent spans, in textboxes that a viewer reads with them. */
#pragma once

#include <stdbool.h>

#include "collector/core/pair_list.h"
#include "segment/layout.h"

/* There are as many textboxes as a full-grown ring has spans only if the rate calls for it. */
struct span_metadata {
    struct seg_seqlock_string *textboxes;
    size_t capacity;
    bool is_full_grown;
};

/* Keeps the metadata of the span that `ring` takes next, if there is memory for it. */
void span_metadata_keep(struct span_metadata *kept, struct seg_ring *ring,
                        const struct pair_list *metadata);
