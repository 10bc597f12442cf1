/* The enums, limits and small helpers that the collector and the viewer share. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "segment/warnings.h"

enum kind {
    KIND_TASK,
    KIND_OVERLAPPED,
    KIND_FRAME,
    KIND_REGION,
    KIND_EVENT,
    KIND_MARKER,
    KINDS, /* the number of kinds that are rows */
    /* Facets are parts of a task, not rows of their own. See model/data/path.h. */
    KIND_GROUP = KINDS,
    KIND_LOCK_WAIT,
    KIND_LOCK_HOLD,
    KIND_FUNCTION,
    KINDS_WITH_FACETS
};

/* Whether a collector counts. __itt_pause pauses it, and __itt_detach stops it for good. */
enum collection {
    COLLECTION_ON,
    COLLECTION_PAUSED,
    COLLECTION_DETACHED,
    COLLECTION_STANDBY,
    COLLECTIONS
};
enum number_type { NUMBER_UNSIGNED, NUMBER_SIGNED, NUMBER_REAL };

enum {
    LIMIT_NAMES = 65536,
    LIMIT_DOMAINS = 4096,
    LIMIT_COUNTERS = 4096,
    LIMIT_NAME_BYTES = 4096,
    LIMIT_THREAD_NAME_BYTES = 127,
    LIMIT_METADATA_BYTES = 495,
    LIMIT_KEYS = 30,    /* metadata keys by which one instance is grouped */
    LIMIT_VALUES = 256, /* distinct values of one key on one row */
    LIMIT_DEPTH = 1024, /* of nested tasks on one thread */
    LIMIT_THREADS = 4096,
    LIMIT_EXITED_THREADS = 64, /* the latest to exit keep their own slots and rows */
    LIMIT_OVERLAPPED = 65536,  /* async tasks that are open at once */
    /* Links and out-of-order ends make a path a little longer than the stack was deep. */
    LIMIT_PATH_DEPTH = LIMIT_DEPTH + 128,
    /* Each tier of duration has its own ring, so a flood of short spans never evicts long ones. */
    TIERS = 4,
    /* Tier 1 starts at 2^14 ticks, and each further tier at 2^7 times the one before. */
    TIER_FIRST_LOG2 = 14,
    TIER_STEP_LOG2 = 7,
};

/* A log-linear histogram splits each power of two into 2^bits buckets. */
static inline unsigned log_bucket(uint64_t value, unsigned bits)
{
    const unsigned shift = (63U ^ (unsigned)__builtin_clzll(value | 1U << bits)) - bits;
    return (shift << bits) + (unsigned)(value >> shift);
}

/* The value that stands for a bucket: just under its middle, where the relative error is least. */
static inline uint64_t log_bucket_value(unsigned bucket, unsigned bits)
{
    const unsigned shift = bucket >> bits ? (bucket >> bits) - 1 : 0;
    const uint64_t lowest = (uint64_t)(bucket - (shift << bits)) << shift;
    return lowest + ((UINT64_C(15) << shift) >> 5);
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

/* Plain equality also matches, so that brackets in a name need no escaping. */
static inline bool glob_matches(const char *glob, const char *text)
{
    return strcmp(glob, text) == 0 || fnmatch(glob, text, 0) == 0;
}

/* The length of the longest prefix, within `limit`, that does not split a UTF-8 character. */
static inline size_t text_cut(const char *text, size_t length, size_t limit)
{
    if (length <= limit)
        return length;
    size_t cut = limit;
    while (cut > 0 && limit - cut < 3 && ((unsigned char)text[cut] & 0xc0) == 0x80)
        cut--;
    return cut;
}
