/*
 * The log of the machine code that the process has generated, which lets viewers name it in stacks.
 * There is a private copy beside the log in the segment, because a forked child has its parent's
 * code but a new segment.
 */
#pragma once

/* A method may have several ranges, all with its id. A null name means the one that it had last. */
void jit_log_load(unsigned id, const char *name, const void *address, unsigned size);
void jit_log_unload(unsigned id);

/* Brings the copy in the segment up to date. Call it with the setup lock held. */
void jit_log_publish(void);
