/*
 * Remembers which node an id was last begun in, so that `parentid` can find it from any thread.
 * A cache of fixed size: an id may be forgotten, and a task without ids never comes here.
 */
#pragma once

#include "collector/base/compiler.h"
#include "collector/state/node.h"

static ALWAYS_INLINE bool id_is_null(const __itt_id *id)
{
    return (id->d1 | id->d2 | id->d3) == 0;
}

/*
 * Only the high bits are well mixed. The three products are independent, so that they run in
 * parallel: the next reading of the clock waits for this result.
 */
static ALWAYS_INLINE uint64_t id_mix(const __itt_id *id)
{
    return id->d1 * UINT64_C(0xc2b2ae3d27d4eb4f) + id->d2 * UINT64_C(0x9e3779b97f4a7c15) +
           id->d3 * UINT64_C(0xd6e8feb86659fd93);
}

/* Zero for the null id only. */
static ALWAYS_INLINE uint64_t id_hash(const __itt_id *id)
{
    return id_is_null(id) ? 0 : id_mix(id) | 1;
}

void ids_remember(uint64_t id, const struct node *node);

/* Null if the id is unknown, which is normal. */
const struct node *ids_find(uint64_t id);
