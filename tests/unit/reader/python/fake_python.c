#include "unit/reader/python/fake_python.h"

#include <unistd.h>

enum { WORD = sizeof(uint64_t), PTHREAD = 0x7000, CODE_UNITS = 8 };

static uint64_t allocate(struct fake_python *fake, size_t size)
{
    const uint64_t address = (uintptr_t)fake->memory + fake->used;
    fake->used += (size + WORD - 1) / WORD * WORD;
    return address;
}

/* A `str` or a `bytes`, whose items start at this offset. */
static uint64_t add_sequence(struct fake_python *fake, uint64_t offset, const char *items)
{
    const uint64_t object = allocate(fake, offset + strlen(items) + 1);
    fake_set(object + fake->at.object_length, strlen(items));
    memcpy((void *)(uintptr_t)(object + offset), items, strlen(items) + 1);
    return object;
}

static uint64_t add_string(struct fake_python *fake, const char *text)
{
    enum { COMPACT_ASCII = 0x64 };
    const uint64_t string = add_sequence(fake, fake->at.ascii_text, text);
    fake_set_byte(string + fake->at.unicode_state, COMPACT_ASCII);
    return string;
}

/* A dict of one item. Without a name, its key is the thread's pthread id. */
static uint64_t add_dict(struct fake_python *fake, const char *name, uint64_t value)
{
    const struct python_offsets *const at = &fake->at;
    const uint64_t dict = allocate(fake, 48), keys = allocate(fake, 64);
    const uint64_t entry = keys + at->keys_indices + WORD;
    fake_set(dict + at->dict_keys, keys);
    fake_set_byte(keys + at->keys_log2_index_bytes, 3);
    fake_set_byte(keys + at->keys_kind, name != NULL);
    fake_set(keys + at->keys_count, 1);
    fake_set(entry, name ? add_string(fake, name) : PTHREAD);
    fake_set(entry + (name ? WORD : 2 * WORD), value);
    return dict;
}

static uint64_t add_modules(struct fake_python *fake)
{
    const uint64_t dict_at = allocate(fake, 40), module = allocate(fake, 24);
    fake_set(dict_at, add_dict(fake, "_name", add_string(fake, "loader")));
    fake_set(module + fake->at.module_dict,
             add_dict(fake, "_active", add_dict(fake, NULL, dict_at + 3UL * WORD)));
    return add_dict(fake, "threading", module);
}

/* Two code units are on its first line, then four 35 lines further, and two 33 lines back. */
static uint64_t add_code(struct fake_python *fake, const char *name, uint64_t first_line)
{
    const struct python_offsets *const at = &fake->at;
    const uint64_t code = allocate(fake, at->code_instructions + 2UL * CODE_UNITS);
    fake_set(code + at->object_type, fake->symbols.code_type);
    fake_set(code + at->object_length, CODE_UNITS);
    fake_set_byte(code + at->code_first_line, first_line);
    fake_set(code + at->code_name, add_string(fake, name));
    fake_set(code + at->code_file, add_string(fake, "/app/data.py"));
    fake_set(code + at->code_lines,
             add_sequence(fake, at->bytes_items, "\x81\x01\xeb\x46\x01\xe9\x43\x01"));
    return code;
}

static uint64_t add_frame(struct fake_python *fake, uint64_t code, uint64_t unit, uint64_t caller)
{
    const uint64_t frame = allocate(fake, 80);
    fake_set(frame + fake->at.frame_code, code);
    fake_set(frame + fake->at.frame_instruction, code + fake->at.code_instructions + 2 * unit);
    fake_set(frame + fake->at.frame_previous, caller);
    return frame;
}

static void add_frames(struct fake_python *fake, unsigned minor)
{
    enum { OWNED_BY_C = 3 };
    const struct python_offsets *const at = &fake->at;
    const uint64_t entry = minor > 11 ? allocate(fake, 80) : 0, cframe = allocate(fake, 24);
    fake->inner_code = add_code(fake, "Loader.next", 10);
    fake->outer_frame = add_frame(fake, add_code(fake, "main", 2), 1, entry);
    fake->inner_frame = add_frame(fake, fake->inner_code, 6, fake->outer_frame);
    if (entry) {
        fake_set_byte(entry + at->frame_owner, OWNED_BY_C);
    } else {
        fake_set_byte(fake->outer_frame + at->frame_is_entry, true);
        fake_set(cframe + at->cframe_previous, allocate(fake, 24));
    }
    fake_set(cframe + at->cframe_frame, fake->inner_frame);
    fake_set(fake->state + at->thread_frame, minor < 13 ? cframe : fake->inner_frame);
}

/* A version that tells its own offsets is given those of 3.12. */
static void tell_offset(uint64_t runtime, unsigned minor, const int *by_version)
{
    const int word = -by_version[minor - PYTHON_OLDEST];
    if (word > 0)
        fake_set(runtime + (uint64_t)word * WORD, (uint64_t)by_version[1]);
}

static uint64_t add_runtime(struct fake_python *fake, unsigned minor)
{
    enum { TABLE_BYTES = 800 };
    static struct python_heap heap;
    const uint64_t runtime = allocate(fake, TABLE_BYTES + WORD);
    memcpy(fake->memory, "xdebugpy", WORD);
#define TELL(name, ...) tell_offset(runtime, minor, (const int[]){__VA_ARGS__});
    PYTHON_OFFSETS(TELL)
    if (minor >= 13)
        fake_set(runtime + 5UL * WORD, TABLE_BYTES);
    heap_open(&heap, getpid(), minor, runtime);
    fake->at = heap.at;
    return runtime;
}

void fake_python_build(struct fake_python *fake, unsigned minor)
{
    const struct python_offsets *const at = &fake->at;
    memset(fake, 0, sizeof *fake);
    const uint64_t runtime = fake->symbols.runtime = add_runtime(fake, minor);
    fake->symbols.version = allocate(fake, WORD);
    fake->symbols.code_type = allocate(fake, WORD);
    fake_set(fake->symbols.version, 3U << 24 | minor << 16);

    fake->interpreter = allocate(fake, 960);
    fake->gil = at->runtime_gil ? runtime + at->runtime_gil : allocate(fake, 32);
    fake->state = allocate(fake, 168);
    fake_set(runtime + at->runtime_interpreters, fake->interpreter);
    fake_set(fake->interpreter + at->interpreter_threads, fake->state);
    fake_set(fake->interpreter + at->interpreter_modules, add_modules(fake));
    if (!at->runtime_gil)
        fake_set(fake->interpreter + at->interpreter_gil, fake->gil);
    fake_set(fake->gil + at->gil_holder, fake->state);
    fake_set(fake->gil + at->gil_locked, true);
    fake_set(fake->state + at->thread_interpreter, fake->interpreter);
    fake_set(fake->state + at->thread_pthread, PTHREAD);
    fake_set(fake->state + at->thread_tid, FAKE_TID);
    add_frames(fake, minor);
}
