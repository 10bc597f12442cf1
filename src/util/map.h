/* Hash maps from bytes to values that the map stores and never moves. All zeros is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct map {
    struct map_table *table;
};

void *map_find(const struct map *map, const void *key, size_t key_size);

/* Finds the value, or adds a zeroed one of `value_size`. */
void *map_get(struct map *map, const void *key, size_t key_size, size_t value_size)
    __attribute__((returns_nonnull));

/* The map's own copy of a value's key, followed by a zero byte. */
const void *map_key(const void *value);
size_t map_count(const struct map *map);
void map_remove(struct map *map, void *value);
void map_free(struct map *map);

/* These iterate over the values in the order in which they were added. */
void *map_first(const struct map *map);
void *map_next(const void *value);
/* Starts to fetch the next value into the cache, if there is one. */
void map_prefetch_next(const void *value, size_t value_size);

#define MAP_EACH(type, value, map) \
    for (type *value = map_first(map); value; value = map_next(value))
#define MAP_FIND(type, map, key) ((type *)map_find(map, &(key), sizeof(__typeof__(key))))
#define MAP_GET(type, map, key) \
    ((type *)map_get(map, &(key), sizeof(__typeof__(key)), sizeof(type)))
