/*
 * Finds the callers of a function, from registers and a copy of the stack. Neither is trusted.
 *
 * Each step goes from a function's registers to its caller's, by the module's DWARF call frame
 * information (CFI). Generated code has no CFI, and the CFI of a blocked thread may need a frame
 * pointer that the kernel does not show. x86.c then works out the size of the stack frame from the
 * function's instructions. The stack is never searched for return addresses, since it is full of
 * stale ones.
 */
#pragma once

#include "reader/unwind/address_space.h"
#include "reader/unwind/registers.h"

struct stack_copy {
    struct registers registers; /* at least the stack pointer is known */
    const char *bytes;          /* from the stack pointer up */
    size_t size;
    bool is_live; /* the thread is blocked, so what the copy lacks is read from the process */
};

enum { MAX_CALLS = 256 };

enum chain_ending {
    ENDING_WHOLE,
    ENDING_CUT,  /* it is deeper than the copy, or than MAX_CALLS */
    ENDING_LOST, /* the next caller could not be found */
};

struct call_chain {
    uint64_t addresses[MAX_CALLS]; /* innermost first; a caller's lies within its call */
    size_t count;
    enum chain_ending ending;
};

void unwind(struct address_space *space, const struct stack_copy *copy, int64_t time_ns,
            struct call_chain *chain);
