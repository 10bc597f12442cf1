/*
 * Reads CPython's objects from the memory of a process that keeps running. Nothing there is
 * trusted: what cannot be read is zero, and every walk and length has a limit.
 */
#pragma once

#include <sys/types.h>

#include "reader/python/offsets.h"
#include "util/vec.h"

enum { HEAP_PAGE_BYTES = 4096, HEAP_PAGES = 8 };

/* Memory is copied by the page, so objects that lie together are seen at nearly one instant. */
struct python_heap {
    pid_t pid;
    unsigned minor; /* of Python 3 */
    struct python_offsets at;
    size_t reads, copies; /* since heap_forget; each copy replaces the oldest page */
    uint64_t page_addresses[HEAP_PAGES];
    uint8_t pages[HEAP_PAGES][HEAP_PAGE_BYTES];
};

/* `runtime` is the address of _PyRuntime. False if the version or the build is not supported. */
bool heap_open(struct python_heap *heap, pid_t pid, unsigned minor, uint64_t runtime);
/* Drops the copies, so that later reads see the present. */
void heap_forget(struct python_heap *heap);

/* Reads an unsigned integer of up to eight bytes. */
uint64_t heap_integer(struct python_heap *heap, uint64_t address, size_t size);

static inline uint64_t heap_word(struct python_heap *heap, uint64_t address)
{
    return heap_integer(heap, address, sizeof(uint64_t));
}

/* The text of a `str` in UTF-8, cut to 1024 characters. Allocated. Null if it is no string. */
char *heap_string(struct python_heap *heap, uint64_t string);

/* These give the address of a value, or zero. */
uint64_t heap_item_named(struct python_heap *heap, uint64_t dict, const char *key);
uint64_t heap_attribute(struct python_heap *heap, uint64_t object, const char *name);

/* An item of a dict whose keys are not all strings. A small integer is its own hash. */
struct hashed_item {
    uint64_t hash, value;
};

typedef VEC(struct hashed_item) hashed_items;

hashed_items heap_hashed_items(struct python_heap *heap, uint64_t dict);
