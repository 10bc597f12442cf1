/* Sums changes by path. There is one pool, whose memory is used again and so stays in the cache. */
#pragma once

#include "model/history/packed.h"

void pool_add(const struct path *path, const struct stats *stats);
void pool_add_all(struct unpacker changes);

/* Packs the sums as a thread's changes, in order of first appearance, and empties the pool. */
void pool_drain(struct packed *packed, uint32_t thread);
