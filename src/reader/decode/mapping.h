/*
 * A segment, mapped read-only and not trusted: it may be another user's, corrupt, or cut short
 * while we read. Every object is reached through mapping_at, which checks its bounds.
 *
 * The file is large and sparse, so only the part in use is mapped. When that part grows, a larger
 * view is added and the old ones stay, which keeps pointers valid. No descriptor is kept, so a
 * viewer can watch more processes than it may open files.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#include "segment/layout.h"

/* Each view is at least twice as large as the one before, so these reach SEG_MAX_BYTES. */
enum { MAPPING_VIEWS = 20 };

struct mapping {
    int dir_fd; /* borrowed */
    char *name;
    struct stat status; /* when it was opened */

    const struct seg_header *header;
    struct mapped_view {
        char *base;
        size_t size;
    } views[MAPPING_VIEWS];
    size_t view_count;

    size_t reserved;    /* how many bytes are safe to read: the checked `reserved_bytes` */
    size_t bytes_read;  /* bytes handed out since mapping_begin */
    const char *damage; /* why it cannot be read any further, or null */
    int error;          /* the errno, if the damage is only that we could not map more */
    volatile sig_atomic_t truncated;
};

/*
 * `dir_fd` must stay open until mapping_close. On failure returns an allocated reason, with errno
 * set if the system refused, or zero if the content is at fault.
 */
char *mapping_open(struct mapping *mapping, int dir_fd, const char *name);
void mapping_close(struct mapping *mapping);

/* A new descriptor of the file, or -1. errno is ENOENT if it has been removed or replaced. */
int mapping_reopen(const struct mapping *mapping);

/* Bracket all reading with these, one mapping at a time. mapping_end fails if it is damaged. */
void mapping_begin(struct mapping *mapping);
bool mapping_end(struct mapping *mapping);

/*
 * Returns null, and marks the mapping damaged, if the object is out of bounds. It does the same
 * once far more has been asked for than the file holds, so a cycle costs bounded time and memory.
 * The result is valid for `size` bytes only: a larger size may give a pointer into another view.
 */
__attribute__((warn_unused_result)) const void *mapping_at(struct mapping *mapping,
                                                           seg_offset offset, size_t size);
#define MAPPING_AT(type, mapping, offset) ((const type *)mapping_at(mapping, offset, sizeof(type)))

/* As mapping_at, for an object that need not exist: an offset of zero gives null, and no damage. */
static inline const void *mapping_optional(struct mapping *mapping, seg_offset offset, size_t size)
{
    return offset ? mapping_at(mapping, offset, size) : NULL;
}
#define MAPPING_OPTIONAL(type, mapping, offset) \
    ((const type *)mapping_optional(mapping, offset, sizeof(type)))

/* Marks the mapping damaged unless the condition holds. Returns false if it is damaged. */
bool mapping_expect(struct mapping *mapping, bool condition, const char *damage);

static inline bool mapping_is_intact(struct mapping *mapping)
{
    return mapping_expect(mapping, true, NULL);
}
