#include "reader/python/heap.h"

#include "symbols/code_maps.h"
#include "util/text.h"

enum {
    WORD = sizeof(uint64_t),
    MAX_CHARACTERS = 1024,
    MAX_ENTRIES = 4096,
    MAX_READS = 1 << 18, /* between two calls of heap_forget; it bounds nested loops too */
};

static uint64_t resolve_offset(struct python_heap *heap, uint64_t runtime, const int *by_version)
{
    const int value = by_version[heap->minor - PYTHON_OLDEST];
    return value < 0 ? heap_word(heap, runtime + (uint64_t)-value * WORD) : (uint64_t)value;
}

bool heap_open(struct python_heap *heap, pid_t pid, unsigned minor, uint64_t runtime)
{
    heap->pid = pid;
    heap->minor = minor;
    heap_forget(heap);
    if (minor < PYTHON_OLDEST || minor > PYTHON_NEWEST)
        return false;
#define RESOLVE(name, ...) \
    heap->at.name = resolve_offset(heap, runtime, (const int[]){__VA_ARGS__});
    PYTHON_OFFSETS(RESOLVE)
    const uint64_t cookie = heap_word(heap, runtime);
    return minor < 13 || (memcmp(&cookie, "xdebugpy", WORD) == 0 && !heap->at.is_free_threaded);
}

void heap_forget(struct python_heap *heap)
{
    heap->reads = heap->copies = 0;
}

static const uint8_t *page_at(struct python_heap *heap, uint64_t address)
{
    for (size_t i = 0; i < MIN(heap->copies, HEAP_PAGES); i++)
        if (heap->page_addresses[i] == address)
            return heap->pages[i];
    const size_t index = heap->copies++ % HEAP_PAGES;
    heap->page_addresses[index] = address;
    if (!address || !process_memory_read(heap->pid, address, heap->pages[index], HEAP_PAGE_BYTES))
        memset(heap->pages[index], 0, HEAP_PAGE_BYTES);
    return heap->pages[index];
}

/* CPython aligns its fields, so a valid one never crosses the end of a page. */
uint64_t heap_integer(struct python_heap *heap, uint64_t address, size_t size)
{
    const uint64_t inside = address % HEAP_PAGE_BYTES;
    uint64_t value = 0;
    if (inside + size <= HEAP_PAGE_BYTES && heap->reads++ < MAX_READS)
        memcpy(&value, page_at(heap, address - inside) + inside, size);
    return value;
}

char *heap_string(struct python_heap *heap, uint64_t string)
{
    enum { WIDTH_SHIFT = 2, WIDTH_MASK = 7, IS_COMPACT = 1 << 5, IS_ASCII = 1 << 6 };
    const uint64_t state = heap_integer(heap, string + heap->at.unicode_state, 1);
    const uint64_t length = heap_word(heap, string + heap->at.object_length);
    const size_t width = state >> WIDTH_SHIFT & WIDTH_MASK;
    if (!(state & IS_COMPACT) || (width != 1 && width != 2 && width != 4))
        return NULL;

    const uint64_t start =
        string + (state & IS_ASCII ? heap->at.ascii_text : heap->at.unicode_text);
    bytes text = {0};
    for (uint64_t i = 0; i < MIN(length, MAX_CHARACTERS); i++)
        text_append_character(&text, (uint32_t)heap_integer(heap, start + i * width, width));
    vec_push(&text, '\0');
    return text.items;
}

/* An entry is a key and a value. It starts with the key's hash, unless all keys are strings. */
struct dict_entries {
    uint64_t start, count;
    bool has_hashes;
};

static struct dict_entries entries_of(struct python_heap *heap, uint64_t keys)
{
    const struct python_offsets *const at = &heap->at;
    const uint64_t log2_bytes = heap_integer(heap, keys + at->keys_log2_index_bytes, 1) % 64;
    const uint64_t count = heap_word(heap, keys + at->keys_count);
    const uint64_t start = keys + at->keys_indices + (UINT64_C(1) << log2_bytes);
    const bool has_hashes = heap_integer(heap, keys + at->keys_kind, 1) == 0;
    return (struct dict_entries){start, MIN(count, MAX_ENTRIES), has_hashes};
}

/* The instances of a class share their keys, and each then has an array of `values`. */
static uint64_t find_value(struct python_heap *heap, uint64_t keys, uint64_t values,
                           const char *wanted)
{
    const struct dict_entries entries = entries_of(heap, keys);
    const uint64_t size = (2UL + entries.has_hashes) * WORD;
    for (uint64_t index = 0; index < entries.count && heap->reads < MAX_READS; index++) {
        const uint64_t value_at = entries.start + (index + 1) * size - WORD;
        const uint64_t key = heap_word(heap, value_at - WORD);
        if (heap_word(heap, key + heap->at.object_length) != strlen(wanted))
            continue;
        char *const name = heap_string(heap, key);
        const bool is_found = name && strcmp(name, wanted) == 0;
        free(name);
        if (is_found)
            return heap_word(heap,
                             values ? values + heap->at.values_items + index * WORD : value_at);
    }
    return 0;
}

uint64_t heap_item_named(struct python_heap *heap, uint64_t dict, const char *key)
{
    return find_value(heap, heap_word(heap, dict + heap->at.dict_keys),
                      heap_word(heap, dict + heap->at.dict_values), key);
}

/*
 * An instance has a dict, three words before its start, only once one has been asked for. Until
 * then 3.11 points to its values from the word before that, 3.12 puts a tagged pointer to them in
 * the dict's place, and later versions keep them after the instance.
 */
uint64_t heap_attribute(struct python_heap *heap, uint64_t object, const char *name)
{
    const uint64_t dict = heap_word(heap, object - 3UL * WORD);
    if (dict && dict % 2 == 0)
        return heap_item_named(heap, dict, name);
    const uint64_t type = heap_word(heap, object + heap->at.object_type);
    const uint64_t values = heap->minor == 11 ? heap_word(heap, object - 4UL * WORD)
                            : heap->minor == 12
                                ? dict + 1
                                : object + heap_word(heap, type + heap->at.type_basic_size);
    return find_value(heap, heap_word(heap, type + heap->at.type_shared_keys), values, name);
}

hashed_items heap_hashed_items(struct python_heap *heap, uint64_t dict)
{
    const struct dict_entries entries =
        entries_of(heap, heap_word(heap, dict + heap->at.dict_keys));
    hashed_items items = {0};
    for (uint64_t index = 0; entries.has_hashes && index < entries.count; index++) {
        const uint64_t at = entries.start + index * 3 * WORD;
        const struct hashed_item item = {heap_word(heap, at), heap_word(heap, at + 2UL * WORD)};
        if (item.value)
            vec_push(&items, item);
    }
    return items;
}
