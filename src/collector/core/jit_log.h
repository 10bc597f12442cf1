/*
 * The log of the machine code that the process has generated, which lets viewers name it in stacks.
 * There is a private copy beside the log in the segment, because a forked child has its parent's
 * code but a new segment.
 */
#pragma once

#include <stdint.h>

/* One address range of a method. A method may have several, all with its id. */
struct jit_code_range {
    unsigned id;
    const char *name; /* if null, the name that the id had last */
    const void *address;
    unsigned size;
};

void jit_log_load(const struct jit_code_range *code);
void jit_log_unload(unsigned id);

/* Copies the log to the segment, if that is new. */
void jit_log_publish(void);
