#include "collector/state/ids.h"

#include "collector/base/compiler.h"
#include "collector/base/live.h"
#include "collector/base/memory.h"
#include "collector/state/node.h"

enum { RECENT_LOG2 = 12, PARENTS_LOG2 = 10 };

/* Threads overwrite entries freely. `check` is the id xor the node, which exposes a torn pair. */
struct id_entry {
    _Atomic uint64_t check;
    const struct node *_Atomic node;
};

struct id_cache {
    struct id_entry recent[1 << RECENT_LOG2];
    /* Ids that were named as a parent, kept apart so that their children's ids cannot evict them.
     */
    struct id_entry parents[1 << PARENTS_LOG2];
};

static const struct node *entry_get(const struct id_entry *entry, uint64_t id)
{
    const struct node *const node = seg_load(entry->node);
    return (seg_load(entry->check) ^ (uintptr_t)node) == id ? node : NULL;
}

static void entry_set(struct id_entry *entry, uint64_t id, const struct node *node)
{
    /* Threads that share an id would otherwise fight over its cache line. */
    if (entry_get(entry, id) == node)
        return;
    /* Release: a thread that finds the node (acquire in entry_get) sees it complete. */
    seg_store(entry->node, node);
    seg_store(entry->check, id ^ (uintptr_t)node);
}

void ids_remember(uint64_t id, const struct node *node)
{
    struct id_cache *cache = seg_load(live->ids);
    if (unlikely(!cache)) {
        struct id_cache *const fresh = memory_private(sizeof *fresh, NEED_DETAIL);
        if (!fresh)
            return;
        if (atomic_compare_exchange_strong(&live->ids, &cache, fresh))
            cache = fresh;
    }
    entry_set(&cache->recent[id >> (64 - RECENT_LOG2)], id, node);
}

const struct node *ids_find(uint64_t id)
{
    struct id_cache *const cache = id ? seg_load(live->ids) : NULL;
    if (!cache)
        return NULL;

    struct id_entry *const as_parent = &cache->parents[id >> (64 - PARENTS_LOG2)];
    const struct node *const node = entry_get(&cache->recent[id >> (64 - RECENT_LOG2)], id);
    if (!node)
        return entry_get(as_parent, id);
    entry_set(as_parent, id, node);
    return node;
}
