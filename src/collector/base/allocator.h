/*
 * The collector's allocator, which takes memory from mmap, because the target's malloc may be
 * instrumented or locked. Memory is zeroed, aligned to a cache line, counted against ITT_TOP_MEMORY
 * and never freed. Allocation takes a lock only to map another chunk.
 */
#pragma once

#include "segment/layout.h"

/* The priority of a request: how full memory may be, in eighths, for the request to be granted. */
enum alloc_priority {
    PRIORITY_LOWEST = 2,    /* slow instances, their descendants, and the like */
    PRIORITY_LOW = 4,       /* larger rings, links and metadata */
    PRIORITY_NORMAL = 7,    /* what a new path needs */
    PRIORITY_ESSENTIAL = 8, /* what a thread needs in order to count at all */
    /*
     * Groups of metadata values have a quarter of the memory, and their eighths are of that
     * quarter. New values stop first and their nodes next, which leaves room for "(other)".
     */
    PRIORITY_GROUP_BASE = 16,
    PRIORITY_NEW_VALUE = PRIORITY_GROUP_BASE + 5,
    PRIORITY_GROUP = PRIORITY_GROUP_BASE + 7,
    PRIORITY_GROUP_ESSENTIAL = PRIORITY_GROUP_BASE + 8,
};

/* The bytes that are left for one of the priorities of groups. */
size_t memory_left_for_groups(enum alloc_priority priority);

/* The next three return null on refusal, and warn if `need` is PRIORITY_NORMAL or
 * PRIORITY_ESSENTIAL. */

/* For what the target is given, such as handles. It survives a fork. This keeps errno. */
void *memory_permanent(size_t size);
/* These last until a fork. Shared memory is in the segment, at the `offset` that is returned. */
void *memory_private(size_t size, enum alloc_priority priority);
void *memory_shared(size_t size, enum alloc_priority priority, seg_offset *offset);

/* Maps the start of a new segment, with its header, or sets errno. A child does not inherit it. */
bool memory_map_segment(int fd, size_t size);

/*
 * For a forked child: puts blank memory where the parent's segment was mapped. If a signal handler
 * forked in the middle of a call, that call goes on writing there.
 */
void memory_blank_inherited(uint64_t segment_id);
