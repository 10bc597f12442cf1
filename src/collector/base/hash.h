/* The hash functions of the collector's tables. They have no seed, so all processes agree. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "collector/base/compiler.h"

/* 2^64 divided by the golden ratio. The high bits of a product with it are well mixed. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)
#define HASH_MULTIPLIER_INVERSE UINT64_C(0xf1de83e19937733d) /* modulo 2^64 */

/* The index of `word` in a table of 2^`log2` elements. */
static ALWAYS_INLINE size_t hash_index(uint64_t word, unsigned log2)
{
    return word * HASH_MULTIPLIER >> (64 - log2);
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * HASH_MULTIPLIER;
    return hash ^ hash >> 32;
}

static ALWAYS_INLINE uint64_t hash_word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static ALWAYS_INLINE uint64_t hash_bytes(const char *bytes, size_t length)
{
    uint64_t hash = length, last = 0;
    if (length >= sizeof last) {
        for (size_t at = 0; at + sizeof last < length; at += sizeof last)
            hash = hash_mix(hash, hash_word_at(bytes + at));
        last = hash_word_at(bytes + length - sizeof last);
    } else {
        for (size_t at = 0; at < length; at++)
            last = last << 8 | (unsigned char)bytes[at];
    }
    return hash_mix(hash_mix(hash, last), 0);
}
