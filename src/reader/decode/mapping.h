/*
 * A segment, mapped read-only and not trusted: it may be another user's, corrupt, or cut short
 * while we read. Every object is reached through mapping_at, which checks its bounds.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#include "segment/layout.h"

struct mapping {
    int fd;
    const struct seg_header *header;
    size_t size;
    size_t reserved;    /* how far it is safe to read */
    size_t spent;       /* bytes handed out since mapping_begin */
    const char *damage; /* what is wrong with it, or null */
    volatile sig_atomic_t truncated;
};

/* Takes the descriptor. On failure closes it, and returns an allocated reason. */
char *mapping_open(struct mapping *mapping, int fd);
void mapping_close(struct mapping *mapping);

/* All reading goes between these, for one mapping at a time. The end says whether all was well. */
void mapping_begin(struct mapping *mapping);
bool mapping_end(struct mapping *mapping);

/*
 * Null, and the mapping is marked damaged, if the object is out of bounds. So too once far more has
 * been asked for than the file holds, which bounds the time and memory that any cycle can cost.
 */
const void *mapping_at(struct mapping *mapping, seg_offset offset, size_t size);
#define MAPPING_AT(type, mapping, offset) ((const type *)mapping_at(mapping, offset, sizeof(type)))

/* Marks it damaged unless the condition holds. Returns whether it is still sound. */
bool mapping_expect(struct mapping *mapping, bool condition, const char *damage);
