/*
 * The encoding of an instance's metadata: a list of pairs, each with a byte of flags, a key (unless
 * it is formatted text) and a value. Keys and values end with a zero byte, and so does the list.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Text from __itt_formatted_metadata_add has no key, and is grouped under this one. */
#define FORMATTED_KEY "text"

enum { PAIR_PRESENT = 1, PAIR_HAS_KEY = 2, PAIR_IS_CUT = 4 };

struct pair {
    const char *key; /* null for formatted text */
    const char *value;
    bool is_cut; /* the value lacks its end. With no key and no value, whole pairs are missing */
};

/* Reads the pair at `*at` and moves past it, or fails at the end. list[length] must be zero. */
static inline bool pairs_next(const char *list, size_t length, size_t *at, struct pair *pair)
{
    if (*at >= length || !list[*at])
        return false;
    const char flags = list[(*at)++];
    pair->key = flags & PAIR_HAS_KEY ? list + *at : NULL;
    *at += pair->key ? strlen(pair->key) + 1 : 0;
    if (*at >= length)
        return false;
    pair->value = list + *at;
    pair->is_cut = flags & PAIR_IS_CUT;
    *at += strlen(pair->value) + 1;
    return true;
}
