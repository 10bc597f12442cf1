/*
 * A small heap of CPython in our own memory, for tests and the fuzzer to damage. It has one thread,
 * "loader", which holds the GIL and is at line 12 of Loader.next, called from line 2 of main.
 */
#pragma once

#include "reader/python/runtime.h"

enum { FAKE_TID = 77 };

struct fake_python {
    _Alignas(HEAP_PAGE_BYTES) uint8_t memory[4 * HEAP_PAGE_BYTES];
    size_t used;
    struct python_offsets at;
    struct python_symbols symbols;
    uint64_t interpreter, gil, state, outer_frame, inner_frame, inner_code;
};

void fake_python_build(struct fake_python *fake, unsigned minor);

static inline void fake_set(uint64_t address, uint64_t word)
{
    memcpy((void *)(uintptr_t)address, &word, sizeof word);
}

static inline void fake_set_byte(uint64_t address, uint64_t byte)
{
    *(uint8_t *)(uintptr_t)address = (uint8_t)byte;
}
