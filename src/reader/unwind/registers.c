#include "reader/unwind/registers.h"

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

uint64_t machine_strip_address(uint64_t address)
{
    return address;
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

/* Linux keeps a process's addresses below 2^48, unless the process asks for higher ones. */
uint64_t machine_strip_address(uint64_t address)
{
    return address & ((UINT64_C(1) << 48) - 1);
}

#endif
