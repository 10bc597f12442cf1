#include "reader/python/code_cache.h"

#include "symbols/code_maps.h"

enum {
    CODE_UNIT_BYTES = 2,
    MAX_CODE_UNITS = 1 << 24,
    MAX_LINE_TABLE_BYTES = 1 << 18, /* what comes after this much has no lines */
    MAX_CACHE_BYTES = 8 << 20,
};

/* A freed code object's address is soon given to another, so the key holds more than that. */
struct code_key {
    uint64_t address, units, name, file, lines, first_line;
};

/* Reads a signed number in groups of six bits, the lowest first. Bit 6 says that more follow. */
static int64_t read_line_step(const uint8_t *at, const uint8_t *end)
{
    uint64_t value = 0;
    for (unsigned shift = 0; at < end && shift < 32; shift += 6) {
        value |= (uint64_t)(*at & 0x3f) << shift;
        if (!(*at++ & 0x40))
            break;
    }
    return value % 2 ? -(int64_t)(value / 2) : (int64_t)(value / 2);
}

/*
 * Only the first byte of an entry has its top bit set. That byte gives the entry's form, and how
 * many code units it covers. The form says how the line changes; the rest is about columns.
 */
static void decode_lines(struct python_code *code, const uint8_t *table, size_t size, int64_t line)
{
    enum { FORM_SAME_LINE = 10, FORM_STEP = 13, FORM_STEP_AND_COLUMNS = 14, FORM_NO_LINE = 15 };
    uint64_t end = code->start;
    for (const uint8_t *at = table; at < table + size; at++) {
        if (!(*at & 0x80))
            continue;
        const int form = *at >> 3 & 0xf;
        if (form == FORM_STEP || form == FORM_STEP_AND_COLUMNS)
            line += read_line_step(at + 1, table + size);
        else if (form > FORM_SAME_LINE && form < FORM_STEP)
            line += form - FORM_SAME_LINE;
        end += ((*at & 7) + 1UL) * CODE_UNIT_BYTES;
        const struct line_range range = {end, form == FORM_NO_LINE ? 0 : line};
        if (code->lines.count && vec_last(&code->lines)->line == range.line)
            *vec_last(&code->lines) = range;
        else
            vec_push(&code->lines, range);
    }
}

/* Returns the size of the table. */
static size_t read_lines(struct python_code *code, struct python_heap *heap,
                         const struct code_key *key)
{
    static uint8_t table[MAX_LINE_TABLE_BYTES];
    const uint64_t length = heap_word(heap, key->lines + heap->at.object_length);
    const size_t size = process_memory_read(heap->pid, key->lines + heap->at.bytes_items, table,
                                            MIN(length, sizeof table));
    decode_lines(code, table, size, (int64_t)key->first_line);
    return size;
}

static struct python_code *add_code(struct code_cache *cache, struct python_heap *heap,
                                    const struct code_key *key)
{
    char *const name = heap_string(heap, key->name), *const file = heap_string(heap, key->file);
    if (!name || !file) {
        free(name);
        free(file);
        return NULL;
    }
    struct python_code *const code = MAP_GET(struct python_code, &cache->codes, *key);
    code->start = key->address + heap->at.code_instructions;
    code->end = code->start + key->units * CODE_UNIT_BYTES;
    code->function = xprintf("%.255s (%.255s)", name, basename(file));
    code->file = file;
    code->is_shim = !key->first_line && strcmp(name, "__init__") == 0;
    free(name);
    cache->size += read_lines(code, heap, key);
    cache->size += sizeof *code + strlen(code->function) + strlen(file) + vec_bytes(&code->lines);
    return code;
}

struct python_code *code_cache_get(struct code_cache *cache, struct python_heap *heap,
                                   uint64_t address)
{
    const struct python_offsets *const at = &heap->at;
    const struct code_key key = {address,
                                 heap_word(heap, address + at->object_length),
                                 heap_word(heap, address + at->code_name),
                                 heap_word(heap, address + at->code_file),
                                 heap_word(heap, address + at->code_lines),
                                 heap_integer(heap, address + at->code_first_line, sizeof(int))};
    if (heap_word(heap, address + at->object_type) != cache->code_type ||
        key.units > MAX_CODE_UNITS)
        return NULL;
    struct python_code *const known = MAP_FIND(struct python_code, &cache->codes, key);
    return known || cache->size > MAX_CACHE_BYTES ? known : add_code(cache, heap, &key);
}

void code_cache_trim(struct code_cache *cache)
{
    if (cache->size > MAX_CACHE_BYTES)
        code_cache_clear(cache);
}

void code_cache_clear(struct code_cache *cache)
{
    MAP_EACH (struct python_code, code, &cache->codes) {
        free(code->function);
        free(code->file);
        vec_free(&code->lines);
        map_free(&code->locations);
    }
    map_free(&cache->codes);
    cache->size = 0;
    cache->generation++;
}

int64_t code_line_at(const struct python_code *code, uint64_t instruction)
{
    const size_t index = vec_partition_point(range, &code->lines, range->end <= instruction);
    return index < code->lines.count ? code->lines.items[index].line : 0;
}

struct frame_name code_name_frame(struct python_code *code, uint64_t instruction)
{
    /* An instruction that is on no line, such as a loop's jump back, takes the previous line. */
    size_t index = vec_partition_point(range, &code->lines, range->end <= instruction);
    index -= index > 0 && !code_line_at(code, instruction);
    const int64_t line = index < code->lines.count ? code->lines.items[index].line : 0;

    char *const text = xprintf("%.255s:%lld", basename(code->file), (long long)line);
    const char *const location = map_key(map_get(&code->locations, text, strlen(text), 0));
    free(text);
    return (struct frame_name){location, code->function, code->file};
}
