/*
 * Decides which values of a metadata key get a group of their own, and interns them.
 *
 * The decision is made once for each row and key, for the whole process. A row that has refused a
 * value takes no new one, so a value counts as itself on every thread or on none. Values are kept
 * apart from the name table, which they would otherwise fill. Looking one up takes no lock.
 */
#pragma once

#include "collector/core/path_tree.h"

struct group_value {
    struct interned_name
        name; /* first, so that the name of a group's node can be cast to its value */
    struct interned_name *key;
    uint64_t text_offsets;     /* segment offsets: the key's text << 32 | the value's */
    struct group_value *other; /* "(other)" of the same key and row; may be the value itself */
    _Atomic bool has_repeated; /* it has been given more than once */
};

/* The value that a task's metadata counts under, which may be "(other)". Null without memory. */
struct group_value *values_find(const struct path_node *task, struct interned_name *key,
                                const char *text, size_t length);

/* Text of up to a word is its own hash, so that such a value is found without reading it twice. */
enum { VALUE_SHORT_BYTES = sizeof(uint64_t) };

static ALWAYS_INLINE uint64_t value_hash_add(uint64_t hash, size_t at, char byte)
{
    return hash | (uint64_t)(unsigned char)byte << 8 * at;
}

static inline uint64_t value_hash(const char *text, size_t length)
{
    if (length > VALUE_SHORT_BYTES)
        return hash_bytes(text, length);
    uint64_t hash = 0;
    for (size_t at = 0; at < length; at++)
        hash = value_hash_add(hash, at, text[at]);
    return hash;
}

static ALWAYS_INLINE bool value_equals(const struct interned_name *value, const char *text,
                                       size_t length, uint64_t hash)
{
    return value->hash == hash && value->length == length &&
           (length <= VALUE_SHORT_BYTES || memcmp(value->text, text, length) == 0);
}
