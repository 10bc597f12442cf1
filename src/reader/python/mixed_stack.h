/*
 * Joins Python frames with the native frames of a sample, which was taken a little earlier.
 *
 * Two things tie them together. A Python frame's marker (see python_stack.h) lies in the stack
 * frame of the C function that evaluates it, and that function keeps the frame's instruction
 * pointer in a register. Native functions are put beneath a Python frame only if both agree.
 */
#pragma once

#include "reader/python/python_stack.h"
#include "reader/unwind/unwind.h"

struct native_stack {
    struct address_space *space;
    const struct call_chain *chain;
    int64_t time_ns;
    const struct stack_copy *copy; /* from which the chain was made; or null */
    bool is_blocked;               /* the thread has not run since, so only markers need to agree */
};

/* The index of the innermost call that evaluates Python code, or else the number of calls. */
size_t mixed_find_evaluator(const struct native_stack *native);

/* How well the innermost frame of a Python stack fits what the sample's registers say. */
enum stack_fit {
    FIT_NONE,
    FIT_SPILLED, /* no register points into the function, but a word of the stack frame does */
    FIT_FUNCTION,
    FIT_LINE,
};

enum stack_fit mixed_fit(const struct native_stack *native, const struct python_stack *python);
/* The outer part of a stack, from the first frame that fits the sample. It borrows the frames. */
struct python_stack mixed_fit_callers(const struct native_stack *native,
                                      const struct python_stack *python);

/*
 * Appends the names of both, innermost first, without the functions of `interpreter`, which is
 * CPython's module. With a null `python`, a pseudo function stands for all Python frames.
 */
void mixed_name_frames(const struct native_stack *native, const struct python_stack *python,
                       const struct elf_module *interpreter, frame_names *names);
