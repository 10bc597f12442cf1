/* The two places where the descendants of slow instances are: rings, and sheaves. */
#pragma once

#include "reader/decode/state.h"
#include "segment/kin.h"
#include "segment/slow.h"

/* Consecutive spans of one ring. */
struct ring_part {
    const struct slot *slot;
    unsigned tier;
    uint64_t first_number;
    size_t first, count; /* in the copy's `spans` */
    struct kin_summary summary;
};

/* A ring's arrays as they are now. `spans` is null if it has none, and so may `kins` be. */
struct ring_arrays {
    const struct seg_span *spans;
    const struct seg_kin *kins;
    uint64_t capacity;
};

/* Load the ring's head first. */
struct ring_arrays ring_arrays_find(struct mapping *mapping, const struct seg_ring *ring);

struct rings_copy {
    VEC(struct seg_span) spans;
    VEC(struct seg_kin) kins;
    VEC(struct ring_part) parts;
};

static inline struct span_copy rings_copy_at(const struct rings_copy *copy, size_t index)
{
    return span_read(copy->spans.items, copy->kins.items, index);
}

struct tick_range {
    uint64_t since, until;
};
#define ALL_TICKS ((struct tick_range){0, UINT64_MAX})

/* Copies a ring's spans from number `first` on that may end within `ends`. Gives its head. */
uint64_t rings_copy_add(struct rings_copy *copy, struct segment *segment, const struct slot *slot,
                        unsigned tier, uint64_t first, struct tick_range ends);
bool rings_copy_has_descendant(const struct rings_copy *copy, const struct span_copy *task);
void rings_copy_free(struct rings_copy *copy);

struct sheaf {
    const struct slot *slot;
    const struct seg_sheaf *shared;
    seg_offset offset;
    uint64_t version;
};

typedef VEC(struct sheaf) sheaf_list;

/* Maps the kin_key of each task to its sheaf_list. */
struct map sheaves_find(struct segment *segment);
void sheaves_free(struct map *sheaves);

/* The text of a name in words, from catalog_name. */
const char *name_in_words(struct segment *segment, const _Atomic uint64_t words[SEG_NAME_WORDS]);
