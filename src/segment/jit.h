/*
 * A log of the generated code that a process has announced through ITT's JIT interface.
 *
 * It is a ring of events, in blocks that are made on first use. Event n is at n modulo
 * SEG_JIT_EVENTS, and is stored before `head` passes n. A reader loads `head` again after copying,
 * and discards what the writer may have reached in the meantime.
 */
#pragma once

#include "segment/layout.h"

enum {
    SEG_JIT_NAME_BYTES = 232,
    SEG_JIT_WORDS = 32,
    SEG_JIT_BLOCK_EVENTS = 32,
    SEG_JIT_BLOCKS = 512,
    SEG_JIT_EVENTS = SEG_JIT_BLOCKS * SEG_JIT_BLOCK_EVENTS,
};

/* From `ticks` on, these addresses hold this function. An empty name means that it is unloaded. */
union seg_jit_event {
    struct {
        uint64_t address;
        uint64_t size; /* zero if there was no memory for the event */
        uint64_t ticks;
        char name[SEG_JIT_NAME_BYTES];
    };
    uint64_t words[SEG_JIT_WORDS];
};

struct seg_jit_block {
    _Atomic uint64_t events[SEG_JIT_BLOCK_EVENTS][SEG_JIT_WORDS];
};

struct seg_jit {
    _Atomic uint64_t head;
    _Atomic seg_offset blocks[SEG_JIT_BLOCKS];
};

_Static_assert(sizeof(union seg_jit_event) == SEG_JIT_WORDS * sizeof(uint64_t),
               "the words cover an event");

static inline size_t seg_jit_block_of(uint64_t number)
{
    return number / SEG_JIT_BLOCK_EVENTS % SEG_JIT_BLOCKS;
}

/* The oldest event that is safe to read: the writer may be replacing the one before. */
static inline uint64_t seg_jit_oldest(uint64_t head)
{
    return head < SEG_JIT_EVENTS ? 0 : head - SEG_JIT_EVENTS + 1;
}
