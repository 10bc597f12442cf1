/*
 * Works out the size of a stack frame from the x86-64 instructions that make and remove it, for
 * code whose call frame information is missing or not enough. It decodes the length of every
 * instruction, but emulates only what moves the stack pointer and the frame pointer.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A process's memory, which is not trusted. `read_code` returns how many bytes it could copy. */
struct x86_memory {
    size_t (*read_code)(void *context, uint64_t address, uint8_t *into, size_t size);
    bool (*read_stack)(void *context, uint64_t address, uint64_t *word);
    void *context;
};

/* A stack pointer or frame pointer of zero is not known. */
struct x86_frame {
    uint64_t pc, sp, fp;
};

/* Follows a function to a return, and so turns its frame into its caller's. */
bool x86_find_caller(const struct x86_memory *memory, struct x86_frame *frame,
                     bool pc_is_return_address);

/*
 * How far the stack pointer is below the frame pointer at `pc`. `prologue` is just after the
 * function's "push %rbp". It fails if the size is not fixed, as after alloca.
 */
bool x86_frame_size(const struct x86_memory *memory, uint64_t prologue, uint64_t pc,
                    uint64_t *size);
