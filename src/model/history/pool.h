/* Sums changes by path. A session has one pool, whose memory is reused and so stays cached. */
#pragma once

#include "model/history/packed.h"

struct pool_sum {
    const struct path *path;
    struct stats stats;
};

struct pool {
    VEC(struct pool_sum) sums; /* those past `used` only keep their memory */
    size_t used;
    VEC(uint32_t) places; /* by a path's id: its sum's index plus one, or zero */
    struct unpacking unpacking;
};

void pool_add(struct pool *pool, const struct path *path, const struct stats *stats);
void pool_add_all(struct pool *pool, struct unpacker changes);
/* Packs the sums as a thread's changes, in order of first appearance, and empties the pool. */
void pool_drain(struct pool *pool, struct packed *packed, uint32_t thread);
void pool_free(struct pool *pool);
