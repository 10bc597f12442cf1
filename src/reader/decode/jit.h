/* Reads the names of generated code that a process has announced to its collector. */
#pragma once

#include <stdint.h>

struct segment;

/* From `time_ns` on, this replaces whatever was announced earlier for its addresses. */
struct jit_code {
    uint64_t address, size;
    const char *name; /* repaired, and valid during the call; null if the code was unloaded */
    int64_t time_ns;
};

typedef void jit_taker(void *context, const struct jit_code *code);

/*
 * Passes on, oldest first, what has been announced since `*cursor`, which starts at zero. Returns
 * how many of those announcements are lost. Do not call it during segment_poll.
 */
uint64_t jit_read(struct segment *segment, uint64_t *cursor, jit_taker *take, void *context);
