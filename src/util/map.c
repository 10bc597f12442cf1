#include "util/map.h"

#include <string.h>

#include "util/alloc.h"

enum { FIRST_BUCKETS = 32 };

/* The value, then the key, follow the item in one allocation. */
struct map_item {
    struct map_item *previous, *next; /* in the order in which they were added */
    struct map_item *next_in_bucket;
    uint32_t hash, key_size;
    const void *key;
    uint64_t value[];
};

/* It exists only while the map has items, and has at least two buckets for each. */
struct map_table {
    struct map_item *first, *last;
    size_t count;
    size_t bucket_count; /* a power of two */
    struct map_item *buckets[];
};

/* Most keys are a pointer or a few, so this takes a word at a time. */
static uint32_t hash_of(const char *key, size_t size)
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
    return (uint32_t)((hash ^ hash >> 32) * multiplier >> 32);
}

static struct map_item *item_of(const void *value)
{
    return (struct map_item *)((uintptr_t)value - offsetof(struct map_item, value));
}

static struct map_item **bucket_of(struct map_table *table, uint32_t hash)
{
    return &table->buckets[hash & (table->bucket_count - 1)];
}

static void add_to_bucket(struct map_table *table, struct map_item *item)
{
    struct map_item **const bucket = bucket_of(table, item->hash);
    item->next_in_bucket = *bucket;
    *bucket = item;
}

static void grow(struct map *map)
{
    const size_t bucket_count = map->table ? 2 * map->table->bucket_count : FIRST_BUCKETS;
    struct map_table *const table =
        xzalloc(1, sizeof *table + bucket_count * sizeof(struct map_item *));
    if (map->table)
        *table = *map->table;
    table->bucket_count = bucket_count;
    for (struct map_item *item = table->first; item; item = item->next)
        add_to_bucket(table, item);
    free(map->table);
    map->table = table;
}

static void *find(const struct map *map, const void *key, size_t key_size, uint32_t hash)
{
    struct map_item *item = map->table ? *bucket_of(map->table, hash) : NULL;
    for (; item; item = item->next_in_bucket)
        if (item->hash == hash && item->key_size == key_size && !memcmp(item->key, key, key_size))
            return item->value;
    return NULL;
}

void *map_find(const struct map *map, const void *key, size_t key_size)
{
    return find(map, key, key_size, hash_of(key, key_size));
}

void *map_get(struct map *map, const void *key, size_t key_size, size_t value_size)
{
    const uint32_t hash = hash_of(key, key_size);
    void *const found = find(map, key, key_size, hash);
    if (found)
        return found;

    if (!map->table || 2 * map->table->count == map->table->bucket_count)
        grow(map);
    struct map_table *const table = map->table;
    struct map_item *const item = xzalloc(1, sizeof *item + value_size + key_size + 1);
    item->hash = hash;
    item->key_size = (uint32_t)key_size;
    item->key = memcpy((char *)item->value + value_size, key, key_size);
    item->previous = table->last;
    *(table->last ? &table->last->next : &table->first) = item;
    table->last = item;
    table->count++;
    add_to_bucket(table, item);
    return item->value;
}

void map_remove(struct map *map, void *value)
{
    struct map_table *const table = map->table;
    struct map_item *const item = item_of(value);
    struct map_item **link = bucket_of(table, item->hash);
    while (*link != item)
        link = &(*link)->next_in_bucket;
    *link = item->next_in_bucket;
    *(item->previous ? &item->previous->next : &table->first) = item->next;
    *(item->next ? &item->next->previous : &table->last) = item->previous;
    free(item);
    if (--table->count == 0) {
        free(table);
        map->table = NULL;
    }
}

void map_free(struct map *map)
{
    for (struct map_item *item = map->table ? map->table->first : NULL, *next; item; item = next) {
        next = item->next;
        free(item);
    }
    free(map->table);
    map->table = NULL;
}

const void *map_key(const void *value)
{
    return item_of(value)->key;
}

size_t map_count(const struct map *map)
{
    return map->table ? map->table->count : 0;
}

void *map_first(const struct map *map)
{
    return map->table ? map->table->first->value : NULL;
}

void *map_next(const void *value)
{
    struct map_item *const next = item_of(value)->next;
    return next ? next->value : NULL;
}

void map_prefetch_next(const void *value, size_t value_size)
{
    enum { CACHE_LINE_BYTES = 64 };
    const char *const next = (const char *)item_of(value)->next;
    for (size_t at = 0; next && at < sizeof(struct map_item) + value_size; at += CACHE_LINE_BYTES)
        __builtin_prefetch(next + at);
}
