/* The registers of x86-64 and AArch64. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Registers are numbered as in DWARF. */
#ifdef __x86_64__
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTERS = 16, HAS_LINK_REGISTER = false };
#else
enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTERS = 32, HAS_LINK_REGISTER = true };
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

/* What to ask perf_event_open for. It then gives REGISTERS + 1 words. */
extern const uint64_t machine_perf_registers;
struct registers machine_from_perf(const uint64_t words[REGISTERS + 1]);

/* A saved return address, without the signature that AArch64's pointer authentication adds. */
uint64_t machine_strip_address(uint64_t address);
