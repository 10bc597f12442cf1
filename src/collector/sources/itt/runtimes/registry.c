#include "collector/sources/itt/runtimes/registry.h"

#include "collector/base/variables.h"

enum { MIN_SETS_LOG2 = 3, MAX_SETS_LOG2 = 12, MEMORY_DIVISOR = 128 };

static void make_sets(struct object_registry *registry)
{
    unsigned log2 = MAX_SETS_LOG2;
    while (log2 > MIN_SETS_LOG2 &&
           sizeof(struct registry_set) << log2 > settings.memory_bytes / MEMORY_DIVISOR)
        log2--;
    struct registry_set *const sets = memory_permanent(sizeof *sets << log2);
    registry->shift = 64 - log2;
    struct registry_set *expected = NULL;
    if (sets)
        atomic_compare_exchange_strong(&registry->sets, &expected, sets);
}

/* The lowest is evicted first. Mass-made objects share a name, so a rare name ranks highest. */
static unsigned keep_priority(const struct registry_set *set, unsigned way)
{
    const unsigned priority =
        seg_load_relaxed(set->entries[way].flags) & (OBJECT_USED | OBJECT_NAMED);
    bool is_rare = priority & OBJECT_NAMED;
    for (unsigned other = 0; is_rare && other < REGISTRY_WAYS; other++)
        is_rare = other == way || seg_load_relaxed(set->entries[other].name) !=
                                      seg_load_relaxed(set->entries[way].name);
    return is_rare ? priority + OBJECT_NAMED : priority;
}

/*
 * Chooses a free way, or else the least valuable. Among equals, a random way in the later half of
 * the set is evicted, because what a program makes first tends to live longest.
 */
static unsigned choose_way(const struct registry_set *set, uint64_t key)
{
    for (unsigned way = 0; way < REGISTRY_WAYS; way++)
        if (seg_load_relaxed(set->keys[way]) <= REGISTRY_REMOVED)
            return way;

    enum { HALF = REGISTRY_WAYS / 2 };
    unsigned chosen = HALF + (unsigned)(hash_mix(key, 0) % HALF),
             min_priority = keep_priority(set, chosen);
    for (unsigned way = REGISTRY_WAYS; min_priority && way-- > 0;) {
        const unsigned priority = keep_priority(set, way);
        if (priority < min_priority) {
            chosen = way;
            min_priority = priority;
        }
    }
    return chosen;
}

static void fill(struct registered_object *entry, struct interned_name *name,
                 struct interned_name *type, uint32_t flags)
{
    seg_store(entry->name, name);
    seg_store(entry->type, type);
    seg_store(entry->node_key, 0);
    seg_store(entry->count, 0);
    seg_store(entry->flags, flags);
}

struct registered_object *registry_put(struct object_registry *registry, uint64_t key,
                                       struct interned_name *name, struct interned_name *type,
                                       uint32_t flags)
{
    if (!seg_load(registry->sets))
        make_sets(registry);
    struct registry_set *const set = registry_set_of(registry, key);

    for (int attempt = 0; set && attempt < REGISTRY_WAYS; attempt++) {
        struct registered_object *const known = registry_find(registry, key);
        if (known) {
            fill(known, name, type, flags);
            return known;
        }
        const unsigned way = choose_way(set, key + (unsigned)attempt);
        uint64_t old = seg_load_relaxed(set->keys[way]);
        if (old == REGISTRY_CHANGING ||
            !atomic_compare_exchange_strong(&set->keys[way], &old, REGISTRY_CHANGING))
            continue;
        if (old >= REGISTRY_FIRST_KEY && !seg_load_relaxed(registry->has_evicted))
            registry->has_evicted = true;
        fill(&set->entries[way], name, type, flags);
        seg_store(set->keys[way], key);
        return &set->entries[way];
    }
    return NULL;
}

/* Threads that put one key at the same moment may each have made an entry. */
void registry_remove(const struct object_registry *registry, uint64_t key)
{
    struct registry_set *const set = registry_set_of(registry, key);
    for (int way = 0; set && way < REGISTRY_WAYS; way++) {
        uint64_t expected = key;
        if (seg_load_relaxed(set->keys[way]) == key)
            atomic_compare_exchange_strong(&set->keys[way], &expected, REGISTRY_REMOVED);
    }
}
