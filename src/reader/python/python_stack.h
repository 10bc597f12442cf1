/*
 * Reads the Python frames of a thread that may be running.
 *
 * Frames are linked from the innermost, and by the time that one is copied it may have returned
 * and its caller been replaced. A frame that has returned still points at its return instruction,
 * or has lost its code. So such a copy is recognised, and made again.
 */
#pragma once

#include "reader/python/runtime.h"

enum { MAX_PYTHON_FRAMES = 512 };

struct python_frame {
    struct python_code *code; /* lasts as long as the stack's generation of the code cache */
    uint64_t instruction;
    /*
     * Each entry from C into the interpreter leaves a marker on the C stack, and then runs any
     * number of frames. This is that marker's address, or zero if the stack was cut before it.
     */
    uint64_t marker;
};

struct python_stack {
    VEC(struct python_frame) frames; /* innermost first */
    uint64_t generation;
    bool is_cut;        /* its outer frames are missing */
    bool lacks_callees; /* its inner frames are missing */
    bool is_collecting; /* the thread is in the garbage collector */
};

/* Replaces the stack. Returns false, and leaves no frames, if no consistent copy could be made. */
bool python_stack_read(struct python_stack *stack, struct python_runtime *runtime,
                       const struct python_thread *thread);
