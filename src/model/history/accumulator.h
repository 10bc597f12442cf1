/* Scratch space for summing changes by path. A session has one, and reuses its memory. */
#pragma once

#include "model/history/packed.h"

struct accumulated_path {
    const struct path *path;
    struct stats stats;
};

struct accumulator {
    VEC(struct accumulated_path) sums; /* those past `used` only keep their memory */
    size_t used;
    VEC(uint32_t) places; /* by a path's id: its sum's index plus one, or zero */
    struct unpacking unpacking;
};

void accumulator_add(struct accumulator *accumulator, const struct path *path,
                     const struct stats *stats);
void accumulator_add_all(struct accumulator *accumulator, struct unpacker changes);
/* Packs the sums as a thread's changes, in order of first appearance, and starts afresh. */
void accumulator_drain(struct accumulator *accumulator, struct packed *packed, uint32_t thread);
void accumulator_free(struct accumulator *accumulator);
