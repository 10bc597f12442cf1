#include "util/map.h"

#include <string.h>

#include "util/alloc.h"

/* Most keys are a pointer or a few, for which uthash's own function is slow. */
static unsigned hash_of(const char *key, size_t size)
{
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = size, word;
    for (; size >= sizeof word; key += sizeof word, size -= sizeof word) {
        memcpy(&word, key, sizeof word);
        hash = (hash ^ word) * multiplier;
        hash ^= hash >> 32;
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | (unsigned char)*key++;
    hash = (hash ^ word) * multiplier;
    return (unsigned)((hash ^ hash >> 32) * multiplier >> 32);
}

#define HASH_FUNCTION(key, size, hash) ((hash) = hash_of((const char *)(key), size))
#define uthash_malloc(size) xresize(NULL, size, 1)
#include <uthash.h>

/* The value, then the key, follow the item in one allocation. */
struct map_item {
    UT_hash_handle hh;
    uint64_t value[];
};

static struct map_item *item_of(const void *value)
{
    return (struct map_item *)((uintptr_t)value - offsetof(struct map_item, value));
}

/* NOLINTBEGIN(clang-analyzer-*): it cannot follow uthash's invariants. */
void *map_find(const struct map *map, const void *key, size_t key_size)
{
    struct map_item *item;
    HASH_FIND(hh, map->items, key, (unsigned)key_size, item);
    return item ? item->value : NULL;
}

void *map_get(struct map *map, const void *key, size_t key_size, size_t value_size)
{
    void *const found = map_find(map, key, key_size);
    if (found)
        return found;

    struct map_item *const item = xzalloc(1, sizeof *item + value_size + key_size + 1);
    const void *const kept = memcpy((char *)item->value + value_size, key, key_size);
    HASH_ADD_KEYPTR(hh, map->items, kept, (unsigned)key_size, item);
    return item->value;
}

void map_remove(struct map *map, void *value)
{
    struct map_item *const item = item_of(value);
    HASH_DEL(map->items, item);
    free(item);
}

void map_free(struct map *map)
{
    struct map_item *item = map->items;
    HASH_CLEAR(hh, map->items);
    while (item) {
        struct map_item *const next = item->hh.next;
        free(item);
        item = next;
    }
}
/* NOLINTEND(clang-analyzer-*) */

const void *map_key(const void *value)
{
    return item_of(value)->hh.key;
}

size_t map_count(const struct map *map)
{
    return HASH_COUNT(map->items);
}

void *map_first(const struct map *map)
{
    return map->items ? map->items->value : NULL;
}

void *map_next(const void *value)
{
    struct map_item *const next = item_of(value)->hh.next;
    return next ? next->value : NULL;
}

void map_prefetch_next(const void *value, size_t value_size)
{
    enum { CACHE_LINE_BYTES = 64 };
    const char *const next = item_of(value)->hh.next;
    for (size_t at = 0; next && at < sizeof(struct map_item) + value_size; at += CACHE_LINE_BYTES)
        __builtin_prefetch(next + at);
}
