/* Works out the size of a stack frame from the x86-64 instructions that make and remove it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `read` copies as many of the bytes as it can, and returns their count. They are not trusted. */
struct x86_code {
    size_t (*read)(void *context, uint64_t address, uint8_t *into, size_t size);
    void *context;
};

/* Addresses on the stack. */
struct x86_return {
    uint64_t address_at; /* of the return address */
    uint64_t fp_at;      /* of the caller's frame pointer; zero if that is still in its register */
};

/* Follows the code from `pc` to a return. `fp` is zero if it is not known. */
bool x86_find_return(const struct x86_code *code, uint64_t pc, uint64_t sp, uint64_t fp,
                     struct x86_return *found);

/*
 * How far the stack pointer is below the frame pointer at `pc`. `prologue` is just after the
 * function's "push %rbp". It fails if the size is not fixed, as after alloca.
 */
bool x86_frame_size(const struct x86_code *code, uint64_t prologue, uint64_t pc, uint64_t *size);
