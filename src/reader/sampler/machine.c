#include "reader/sampler/machine.h"

#include <string.h>

#include "util/alloc.h"

static int32_t int32_at(const uint8_t *code)
{
    int32_t value;
    memcpy(&value, code, sizeof value);
    return value;
}

#ifdef __x86_64__

/* AX, BX, CX, DX, SI, DI, BP, SP and IP, and then R8 to R15. */
const uint64_t machine_perf_registers = 0xff01ff;

struct registers machine_from_perf(const uint64_t words[REGISTERS + 1])
{
    static const int places[REGISTERS] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16};
    struct registers registers = {.pc = words[8]};
    for (unsigned number = 0; number < REGISTERS; number++)
        registers_set(&registers, number, words[places[number]]);
    return registers;
}

struct registers machine_caller(uint64_t slot, uint64_t saved_fp, uint64_t return_address)
{
    struct registers registers = {.pc = return_address};
    registers_set(&registers, REGISTER_SP, slot + sizeof return_address);
    registers_set(&registers, REGISTER_FP, saved_fp);
    return registers;
}

enum call machine_call_before(const uint8_t code[CALL_BYTES], uint64_t address, uint64_t *target)
{
    static const int indirect_lengths[] = {2, 3, 4, 6, 7};
    const uint8_t *const end = code + CALL_BYTES;
    if (end[-5] == 0xe8) {
        *target = address + (uint64_t)int32_at(end - 4);
        return CALL_DIRECT;
    }
    for (size_t i = 0; i < LENGTH(indirect_lengths); i++) {
        const uint8_t *const call = end - indirect_lengths[i];
        if (call[0] == 0xff && (call[1] & 0x38) == 0x10)
            return CALL_INDIRECT;
    }
    return CALL_NONE;
}

bool machine_jumps_into(const uint8_t *code, size_t size, uint64_t address, uint64_t start,
                        uint64_t end)
{
    for (size_t at = 0; at + 2 <= size; at++) {
        const bool is_conditional = at && code[at - 1] == 0x0f && (code[at] & 0xf0) == 0x80;
        uint64_t target = 0;
        if (code[at] == 0xeb)
            target = address + at + 2 + (uint64_t)(int8_t)code[at + 1];
        else if ((code[at] == 0xe9 || is_conditional) && at + 5 <= size)
            target = address + at + 5 + (uint64_t)int32_at(code + at + 1);
        if (target >= start && target < end)
            return true;
    }
    return false;
}

/*
 * Compilers mix other instructions into a prologue, so this looks for "sub $size, %rsp" anywhere in
 * it. With stack clash protection there is one for each page.
 */
uint64_t machine_stack_taken(const uint8_t code[PROLOGUE_BYTES])
{
    enum { SUB_BYTES = 7, PROBE_BYTES = 4096 };
    uint64_t taken = 0;
    for (const uint8_t *at = code; at + SUB_BYTES <= code + PROLOGUE_BYTES; at++) {
        const int32_t size = memcmp(at, "\x48\x83\xec", 3) == 0   ? (int8_t)at[3]
                             : memcmp(at, "\x48\x81\xec", 3) == 0 ? int32_at(at + 3)
                                                                  : 0;
        taken += size > 0 ? (uint64_t)size : 0;
        if (size && size != PROBE_BYTES)
            break;
    }
    return taken;
}

#else

/* X0 to X30, SP and PC. */
const uint64_t machine_perf_registers = (UINT64_C(1) << (REGISTERS + 1)) - 1;

struct registers machine_from_perf(const uint64_t words[REGISTERS + 1])
{
    struct registers registers = {.pc = words[REGISTERS]};
    for (unsigned number = 0; number < REGISTERS; number++)
        registers_set(&registers, number, words[number]);
    return registers;
}

/* GCC saves the two words at the bottom of a function's stack, so the saved fp is also its sp. */
struct registers machine_caller(uint64_t slot, uint64_t saved_fp, uint64_t return_address)
{
    struct registers registers = {.pc = return_address};
    registers_set(&registers, REGISTER_SP, saved_fp > slot ? saved_fp : slot + sizeof slot);
    registers_set(&registers, REGISTER_FP, saved_fp);
    return registers;
}

/* B and BL count instructions in their lowest 26 bits. */
static uint64_t branch_target(uint32_t instruction, uint64_t address)
{
    return address + (uint64_t)((int32_t)(instruction << 6) >> 4);
}

enum call machine_call_before(const uint8_t code[CALL_BYTES], uint64_t address, uint64_t *target)
{
    const uint32_t instruction = (uint32_t)int32_at(code + CALL_BYTES - 4);
    if (instruction >> 26 == 0x25) { /* BL */
        *target = branch_target(instruction, address - 4);
        return CALL_DIRECT;
    }
    return (instruction & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT : CALL_NONE; /* BLR */
}

bool machine_jumps_into(const uint8_t *code, size_t size, uint64_t address, uint64_t start,
                        uint64_t end)
{
    for (size_t at = 0; at + 4 <= size; at += 4) {
        const uint32_t instruction = (uint32_t)int32_at(code + at);
        const uint64_t target = branch_target(instruction, address + at);
        if (instruction >> 26 == 0x05 && target >= start && target < end) /* B */
            return true;
    }
    return false;
}

/* The return address may be saved anywhere in what the function takes. */
uint64_t machine_stack_taken(const uint8_t code[PROLOGUE_BYTES])
{
    (void)code;
    return 0;
}

#endif
