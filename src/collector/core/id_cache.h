/*
 * Remembers the task that last began with each id, so that a parent id can find it from any thread.
 * The cache has a fixed size, so an id may be forgotten. See also segment/span_links.h.
 */
#pragma once

#include "collector/base/collector_state.h"
#include "collector/core/path_tree.h"
#include "segment/span_links.h"

enum { IDS_RECENT_LOG2 = 12, IDS_PARENTS_LOG2 = 10 };

/*
 * Threads overwrite entries with no lock. `check` is the id xor the other fields, which exposes a
 * torn entry.
 */
struct id_entry {
    _Atomic uint64_t check, trace_id;
    const struct path_node *_Atomic node;
};

struct id_cache {
    struct id_entry recent[1 << IDS_RECENT_LOG2];
    /* Ids that were named as a parent, where their children's ids cannot evict them. */
    struct id_entry parents[1 << IDS_PARENTS_LOG2];
};

/* The task that a parent id names. All zeros if the id is unknown, which is normal. */
struct parent_task {
    const struct path_node *node;
    uint64_t trace_id; /* for its children; it identifies the root of their chain of parents */
};

/*
 * The core's id, from a hash of an API's id whose high bits are well mixed. The high half, which
 * spans carry, is made odd, so the result is never zero, which means no id. If the API's
 * ids count up, hash them by multiplying with HASH_MULTIPLIER, which suits the async table.
 */
static ALWAYS_INLINE uint64_t id_from_hash(uint64_t hash)
{
    return hash | UINT64_C(1) << 32;
}

/* A task's links, from its parent's `trace_id` and the links of the task that encloses it. */
static ALWAYS_INLINE struct span_links
ids_make_links(uint64_t id, uint64_t parent_id, uint64_t trace_id, struct span_links enclosing)
{
    const uint64_t own = id >> 32 << 32;
    if (!parent_id)
        return (struct span_links){own | ((uint32_t)enclosing.ids & ~1U), enclosing.trace_id};
    if (!trace_id)
        trace_id = enclosing.trace_id ? enclosing.trace_id
                                      : trace_id_of_orphan((uint32_t)(parent_id >> 32));
    return (struct span_links){own | parent_id >> 32, trace_id};
}

/* Null if there is no memory. */
static inline struct id_cache *ids_get_cache(void)
{
    struct id_cache *cache = seg_load(collector_state->ids);
    if (likely(cache))
        return cache;
    struct id_cache *const fresh = memory_private(sizeof *fresh, PRIORITY_LOW);
    return !fresh || atomic_compare_exchange_strong(&collector_state->ids, &cache, fresh) ? fresh
                                                                                          : cache;
}

static ALWAYS_INLINE uint64_t parent_checksum(struct parent_task task)
{
    return (uintptr_t)task.node ^ task.trace_id;
}

static ALWAYS_INLINE struct parent_task id_entry_get(const struct id_entry *entry, uint64_t id)
{
    const struct parent_task found = {seg_load(entry->node), seg_load(entry->trace_id)};
    const bool is_match = (seg_load(entry->check) ^ parent_checksum(found)) == id;
    return is_match ? found : (struct parent_task){0};
}

static ALWAYS_INLINE void id_entry_set(struct id_entry *entry, uint64_t id, struct parent_task task)
{
    /* Release: a thread that finds the node (acquire in id_entry_get) sees it complete. */
    seg_store(entry->node, task.node);
    seg_store(entry->trace_id, task.trace_id);
    seg_store(entry->check, id ^ parent_checksum(task));
}

/* For a task that has just begun. `trace_id` is the task's own, or zero. */
static ALWAYS_INLINE void ids_remember(struct id_cache *cache, uint64_t id,
                                       const struct path_node *node, uint64_t start,
                                       uint64_t trace_id)
{
    id_entry_set(&cache->recent[id >> (64 - IDS_RECENT_LOG2)], id,
                 (struct parent_task){node, trace_id_for_children(start, node->what, trace_id)});
}

static ALWAYS_INLINE struct parent_task ids_find(struct id_cache *cache, uint64_t id)
{
    struct id_entry *const as_parent = &cache->parents[id >> (64 - IDS_PARENTS_LOG2)];
    const struct parent_task found = id_entry_get(&cache->recent[id >> (64 - IDS_RECENT_LOG2)], id);
    if (unlikely(!found.node))
        return id_entry_get(as_parent, id);
    /* Write only on a change, or the children's threads would contend for the cache line. */
    if (seg_load_relaxed(as_parent->check) != (id ^ parent_checksum(found)))
        id_entry_set(as_parent, id, found);
    return found;
}

/* Whether ids_find would give the task with this checksum, and write nothing. */
static ALWAYS_INLINE bool ids_are_unchanged(const struct id_cache *cache, uint64_t id,
                                            uint64_t checksum)
{
    return seg_load_relaxed(cache->recent[id >> (64 - IDS_RECENT_LOG2)].check) == (id ^ checksum) &&
           seg_load_relaxed(cache->parents[id >> (64 - IDS_PARENTS_LOG2)].check) == (id ^ checksum);
}
