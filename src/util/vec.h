/* Growable arrays of any type. All zeros is empty. Growing moves the items. */
#pragma once

#include <string.h>

#include "util/alloc.h"

#define VEC(type)               \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

typedef VEC(char *) strings;
typedef VEC(char) bytes;

/* NOLINTBEGIN(bugprone-sizeof-expression): items may well be pointers. */
#define VEC_ITEM_SIZE(vec) sizeof(__typeof__(*(vec)->items))
/* NOLINTEND(bugprone-sizeof-expression) */

static inline void *vec_grow_to(void *items, size_t *capacity, size_t wanted, size_t size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = wanted > *capacity + *capacity / 2 ? wanted : *capacity + *capacity / 2 + 2;
    return xresize(items, *capacity, size);
}

#define vec_reserve(vec, wanted) \
    ((vec)->items = vec_grow_to((vec)->items, &(vec)->capacity, wanted, VEC_ITEM_SIZE(vec)))

/* Gives a pointer to the new item. */
#define vec_push(vec, ...)                                \
    __extension__({                                       \
        __typeof__(*(vec)->items) pushed = (__VA_ARGS__); \
        vec_reserve(vec, (vec)->count + 1);               \
        (vec)->items[(vec)->count] = pushed;              \
        &(vec)->items[(vec)->count++];                    \
    })

#define vec_append(vec, source, length)                                                 \
    __extension__({                                                                     \
        const size_t appended = (length);                                               \
        vec_reserve(vec, (vec)->count + appended);                                      \
        if (appended)                                                                   \
            memcpy((vec)->items + (vec)->count, source, appended * VEC_ITEM_SIZE(vec)); \
        (vec)->count += appended;                                                       \
    })

#define vec_remove(vec, first, length)                                                    \
    __extension__({                                                                       \
        const size_t first_removed = (first), removed = (length);                         \
        (vec)->count -= removed;                                                          \
        if (removed)                                                                      \
            memmove((vec)->items + first_removed, (vec)->items + first_removed + removed, \
                    ((vec)->count - first_removed) * VEC_ITEM_SIZE(vec));                 \
    })

/* Gives back the room beyond its items. */
#define vec_shrink(vec) \
    ((vec)->items = xresize((vec)->items, (vec)->capacity = (vec)->count, VEC_ITEM_SIZE(vec)))

#define vec_sort(vec, compare) \
    ((vec)->count ? qsort((vec)->items, (vec)->count, VEC_ITEM_SIZE(vec), compare) : (void)0)
#define vec_last(vec) (&(vec)->items[(vec)->count - 1])
#define vec_bytes(vec) ((vec)->capacity * VEC_ITEM_SIZE(vec))
#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* `item` points at each in turn. The loop must not grow the array. */
#define VEC_EACH(item, vec)                              \
    for (__typeof__(*(vec)->items) *item = (vec)->items; \
         item && item < (vec)->items + (vec)->count; item++)

struct keyed_index {
    long double keys[3]; /* this type holds any 64-bit integer exactly */
    size_t index;
};
void sort_by_keys(void *items, size_t count, size_t size, struct keyed_index *entries);

/* Sorts by up to three numbers computed from `item`, lowest first. Ties keep their order. */
#define vec_sort_by(item, vec, ...)                                                 \
    __extension__({                                                                 \
        struct keyed_index *const sort_entries =                                    \
            xresize(NULL, (vec)->count, sizeof *sort_entries);                      \
        for (size_t keyed = 0; keyed < (vec)->count; keyed++) {                     \
            const __typeof__(*(vec)->items) *const item = &(vec)->items[keyed];     \
            sort_entries[keyed] = (struct keyed_index){{__VA_ARGS__}, keyed};       \
        }                                                                           \
        sort_by_keys((vec)->items, (vec)->count, VEC_ITEM_SIZE(vec), sort_entries); \
        free(sort_entries);                                                         \
    })
#define DESCENDING(key) (-(long double)(key))

/* Binary search: the number of leading items that meet the condition, which no later item may. */
#define vec_partition_point(item, vec, condition)                                \
    __extension__({                                                              \
        size_t low = 0, high = (vec)->count;                                     \
        while (low < high) {                                                     \
            const size_t middle = (low + high) / 2;                              \
            const __typeof__(*(vec)->items) *const item = &(vec)->items[middle]; \
            if (condition)                                                       \
                low = middle + 1;                                                \
            else                                                                 \
                high = middle;                                                   \
        }                                                                        \
        low;                                                                     \
    })

static inline void strings_free(strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    vec_free(list);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MAX(MIN(value, high), low)
