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

/* The registers of x86-64 or AArch64 are numbered as in DWARF. We may know only some. */
#ifdef __x86_64__
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTERS = 16, IS_X86 = true };
#define PRESERVED_REGISTERS 0xf048 /* RBX, RBP, and R12 to R15 */
#else
enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTERS = 32, IS_X86 = false };
#define PRESERVED_REGISTERS 0x3ff80000 /* X19 to X29 */
#endif

struct registers {
    uint64_t pc, values[REGISTERS];
    uint32_t known; /* a bit for each value */
};

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= 1U << number;
}

/* Returns false if its value is not known. */
static inline bool registers_get(const struct registers *registers, uint64_t number,
                                 uint64_t *value)
{
    if (number >= REGISTERS || !(registers->known >> number & 1))
        return false;
    *value = registers->values[number];
    return true;
}

struct stack_copy {
    struct registers registers; /* at least the stack pointer is known */
    const char *bytes;          /* from the stack pointer up */
    size_t size;
    bool is_live; /* the thread is blocked, so what the copy lacks is read from the process */
};

enum { MAX_CALLS = 256 };

enum chain_ending {
    ENDING_WHOLE, /* it reaches the thread's first function */
    ENDING_CUT,   /* it is deeper than the copy, or than MAX_CALLS */
    ENDING_LOST,  /* the next caller could not be found */
};

struct call_chain {
    uint64_t addresses[MAX_CALLS]; /* innermost first; for a caller, its return address less one */
    struct registers registers[MAX_CALLS]; /* in a caller, only preserved ones are meaningful */
    size_t count;
    enum chain_ending ending;
};

void unwind(struct address_space *space, const struct stack_copy *copy, int64_t time_ns,
            struct call_chain *chain);
