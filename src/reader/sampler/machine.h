/* All that differs between x86-64 and AArch64: registers, and how a call looks in the code. */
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

/* What to ask perf_event_open for. It then gives REGISTERS + 1 words. */
extern const uint64_t machine_perf_registers;
struct registers machine_from_perf(const uint64_t words[REGISTERS + 1]);

/* A caller's registers, from where its return address is stored and the two words that end there.
 */
struct registers machine_caller(uint64_t slot, uint64_t saved_fp, uint64_t return_address);

enum call { CALL_NONE, CALL_DIRECT, CALL_INDIRECT };
enum { CALL_BYTES = 8 };

/* Given the code just before a return address. Sets the target of a direct call. */
enum call machine_call_before(const uint8_t code[CALL_BYTES], uint64_t address, uint64_t *target);

/* Whether the code at `address` seems to jump to anywhere from `start` up to `end`. */
bool machine_jumps_into(const uint8_t *code, size_t size, uint64_t address, uint64_t start,
                        uint64_t end);

enum { PROLOGUE_BYTES = 64 };

/* At least how much of the stack a function that begins so takes, below its return address. */
uint64_t machine_stack_taken(const uint8_t code[PROLOGUE_BYTES]);
