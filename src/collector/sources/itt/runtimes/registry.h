/*
 * Remembers what the program has declared about an address or an id: a lock, or a part of a flow
 * graph.
 *
 * Programs make such objects by the million and seldom say when they are gone. So a registry is a
 * set-associative cache of fixed size, which first evicts objects that have no name or a common
 * one. It takes no lock, and survives a fork. An entry may be given to another key at any time,
 * which can put a wrong name on one wait but never makes a pointer invalid.
 */
#pragma once

#include "collector/core/name_table.h"

enum { REGISTRY_WAYS = 8 };

/*
 * An object that was neither used nor named is evicted first. The registry's users define further
 * flags, from OBJECT_USER_FLAG up.
 */
enum { OBJECT_USED = 1, OBJECT_NAMED = 2, OBJECT_USER_FLAG = 4 };

struct registered_object {
    struct interned_name *_Atomic name, *_Atomic type;
    union {
        struct interned_name *_Atomic work; /* for a join barrier: the name of its work */
        _Atomic uint64_t node_key;          /* for a flow-graph body: the id of its node */
    };
    _Atomic uint32_t count; /* a lock's releases, or a graph's nodes */
    _Atomic uint32_t flags;
};

/* Keys fill a set from its start, so the first zero ends a search. */
struct registry_set {
    _Atomic uint64_t keys[REGISTRY_WAYS];
    struct registered_object entries[REGISTRY_WAYS];
};

/* All zeros is empty. */
struct object_registry {
    struct registry_set *_Atomic sets;
    _Atomic unsigned shift;   /* turns a hash into an index of `sets` */
    _Atomic bool has_evicted; /* an object, for lack of room */
};

/* These keys mark the state of an entry, so nothing can be registered under them. */
enum { REGISTRY_UNUSED, REGISTRY_REMOVED, REGISTRY_CHANGING, REGISTRY_FIRST_KEY };

static ALWAYS_INLINE struct registry_set *registry_set_of(const struct object_registry *registry,
                                                          uint64_t key)
{
    struct registry_set *const sets = seg_load(registry->sets);
    return sets && key >= REGISTRY_FIRST_KEY
               ? &sets[key * HASH_MULTIPLIER >> seg_load_relaxed(registry->shift)]
               : NULL;
}

/* Null if the key is unknown. */
static ALWAYS_INLINE struct registered_object *registry_find(const struct object_registry *registry,
                                                             uint64_t key)
{
    struct registry_set *const set = registry_set_of(registry, key);
    for (int way = 0; set && way < REGISTRY_WAYS; way++) {
        const uint64_t found = seg_load(set->keys[way]);
        if (found == key)
            return &set->entries[way];
        if (found == REGISTRY_UNUSED)
            break;
    }
    return NULL;
}

/* Makes the key's entry, or starts it afresh. Null if there is no room. */
struct registered_object *registry_put(struct object_registry *registry, uint64_t key,
                                       struct interned_name *name, struct interned_name *type,
                                       uint32_t flags);

void registry_remove(const struct object_registry *registry, uint64_t key);

static ALWAYS_INLINE bool object_is(const struct registered_object *entry, uint32_t flags)
{
    return seg_load_relaxed(entry->flags) & flags;
}

/* Writes only the first time, so that threads which share the entry do not contend for it. */
static ALWAYS_INLINE void object_mark(struct registered_object *entry, uint32_t flag)
{
    if (unlikely(!object_is(entry, flag)))
        entry->flags |= flag;
}
