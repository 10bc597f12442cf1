/*
 * Remembers which node an id was last begun in, so that `parentid` can find it from any thread.
 * A cache of fixed size: an id may be forgotten, and a task without ids never comes here.
 */
#pragma once

#include "collector/tree.h"

static ALWAYS_INLINE bool id_is_null(const __itt_id *id)
{
    return (id->d1 | id->d2 | id->d3) == 0;
}

/* Zero for the null id only. */
static ALWAYS_INLINE uint64_t id_hash(const __itt_id *id)
{
    if (id_is_null(id))
        return 0;
    return hash_mix(hash_mix(hash_mix(1, id->d1), id->d2), id->d3) | UINT64_C(1) << 63;
}

void ids_remember(uint64_t id, const struct node *node);

/* Null if the id is unknown, which is normal. */
const struct node *ids_find(uint64_t id);
