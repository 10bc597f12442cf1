/* The registers of x86-64 or AArch64, of which the unwinder may know only some. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Registers are numbered as in DWARF. */
#ifdef __x86_64__
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTERS = 16, IS_X86 = true };
#else
enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTERS = 32, IS_X86 = false };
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

/*
 * Removes the signature that AArch64's pointer authentication adds to a return address. Linux keeps
 * a process's addresses below 2^48, unless the process asks for higher ones.
 */
static inline uint64_t strip_return_address(uint64_t address)
{
    return IS_X86 ? address : address & ((UINT64_C(1) << 48) - 1);
}
