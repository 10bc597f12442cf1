/*
 * Finds the descendants of a slow instance, in the rings and in the child span buffers. See
 * segment/slow_layout.h for the design, and segment/descent.h for the rules.
 */
#pragma once

#include "reader/decode/ring_copy.h"
#include "segment/slow_layout.h"

struct span_chunk {
    struct ring_range range;
    size_t offset; /* of its first span in the index's `copy` */
    struct span_summary summary;
};

/* Spans from any number of rings, in chunks that each have a summary. */
struct span_index {
    struct ring_copy copy;
    VEC(struct span_chunk) chunks;
};

/* Adds a ring's spans from number `first` on; see ring_copy_append. Returns the ring's head. */
uint64_t span_index_add(struct span_index *index, struct mapping *mapping,
                        const struct known_slot *slot, unsigned tier, uint64_t first,
                        uint64_t since_ticks);
bool span_index_has_descendant(const struct span_index *index, const struct span_copy *task);
void span_index_free(struct span_index *index);

struct buffer_ref {
    const struct known_slot *slot;
    const struct seg_child_buffer *shared;
    seg_offset offset;
    uint64_t saved_until[TIERS]; /* as descendants_gather read it */
};

typedef VEC(struct buffer_ref) buffer_refs;

/*
 * Gives `slow` its spans. Find the task's buffers after filling the index, because a span that has
 * left a ring is in a buffer by then. Returns whether any descendant has an id.
 */
bool descendants_gather(struct segment *segment, const struct seg_slow_table *table,
                        const struct span_index *index, buffer_refs *buffers,
                        const struct span_copy *task, struct slow_instance *slow);

/* The thread name of a seg_slow or a seg_child_buffer, from catalog_name. */
const char *thread_name_read(struct segment *segment, const _Atomic uint64_t words[SEG_NAME_WORDS]);
