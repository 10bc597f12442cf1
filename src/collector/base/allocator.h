/*
 * The collector's allocator, which takes memory from mmap, because the target's malloc may be
 * instrumented or locked. Memory is zeroed, aligned to a cache line, counted against ITT_TOP_MEMORY
 * and never freed. Allocation takes a lock only to map another chunk.
 */
#pragma once

#include "segment/layout.h"

/* The priority of a request: how full memory may be, in eighths, for the request to be granted. */
enum need {
    NEED_EXTRA = 2,  /* slow instances, their descendants, and the like */
    NEED_DETAIL = 4, /* larger rings, links and metadata */
    NEED_PATH = 7,   /* what a new path needs */
    NEED_VITAL = 8,  /* what a thread needs in order to count at all */
    /*
     * Groups of metadata values have a quarter of the memory, and their eighths are of that
     * quarter. New values stop first and their nodes next, which leaves room for "(other)".
     */
    NEED_GROUP_BASE = 16,
    NEED_NEW_VALUE = NEED_GROUP_BASE + 5,
    NEED_GROUP = NEED_GROUP_BASE + 7,
    NEED_GROUP_VITAL = NEED_GROUP_BASE + 8,
};

/* The bytes that are left for one of the priorities of groups. */
size_t memory_left_for_groups(enum need need);

/* The next three return null on refusal, and warn if `need` is NEED_PATH or NEED_VITAL. */

/* For what the target is given, such as handles. It survives a fork. This keeps errno. */
void *memory_permanent(size_t size);
/* These last until a fork. Shared memory is in the segment, at the `offset` that is returned. */
void *memory_private(size_t size, enum need need);
void *memory_shared(size_t size, enum need need, seg_offset *offset);

/* Maps the start of a new segment, with its header, or sets errno. A child does not inherit it. */
bool memory_map_segment(int fd, size_t size);

/*
 * For a forked child: puts blank memory where the parent's segment was mapped. If a signal handler
 * forked in the middle of a call, that call goes on writing there.
 */
void memory_blank_inherited(uint64_t segment_id);
