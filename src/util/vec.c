#include "util/vec.h"

static int compare_keys(const void *left, const void *right)
{
    const struct keyed_index *const a = left, *const b = right;
    for (size_t i = 0; i < LENGTH(a->keys); i++)
        if (a->keys[i] != b->keys[i])
            return COMPARE(a->keys[i], b->keys[i]);
    return COMPARE(a->index, b->index);
}

void sort_by_keys(void *items, size_t count, size_t size, struct keyed_index *entries)
{
    qsort(entries, count, sizeof *entries, compare_keys);
    char *const unsorted = xcopy(items, count * size);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * size, unsorted + entries[i].index * size, size);
    free(unsorted);
}
