/*
 * An instance's metadata: its pairs of keys and values, and the text that shows them, such as
 * "tenant=acme; id=7". It is one allocation, which free() releases. Null stands for none.
 */
#pragma once

#include <stdint.h>

#include "segment/pairs.h"

/* In the text, CUT_MARK follows a truncated pair, and PAIR_SEPARATOR comes between two pairs. */
#define PAIR_SEPARATOR "; "
#define CUT_MARK "[cut]"

/* How much of the text a pair takes. */
struct pair_extent {
    uint32_t key_length; /* with its "="; zero for ITT's formatted metadata, which has no key */
    uint32_t value_length;
    bool is_cut;
};

struct metadata {
    size_t size; /* of the allocation */
    uint32_t count;
    bool is_guessed;            /* only the text is known, and the pairs were guessed from it */
    struct pair_extent pairs[]; /* the text follows them */
};

/* Copies the pairs, escaping any bytes that are not valid UTF-8. */
struct metadata *metadata_of_pairs(const struct pair *pairs, size_t count);
/* Reads a list as segment/pairs.h describes it. */
struct metadata *metadata_of_list(const char *list, size_t length);
/* Null if the extents do not add up to the text, which must be valid UTF-8. */
struct metadata *metadata_of_extents(const char *text, const struct pair_extent *pairs,
                                     size_t count);
/* For recordings of formats 1 and 2, which hold only the text. It must be valid UTF-8. */
struct metadata *metadata_guess(const char *text);

struct metadata *metadata_copy(const struct metadata *metadata);

static inline const char *metadata_text(const struct metadata *metadata)
{
    return metadata ? (const char *)(metadata->pairs + metadata->count) : NULL;
}

static inline size_t metadata_size(const struct metadata *metadata)
{
    return metadata ? metadata->size : 0;
}

enum key_state { KEY_ABSENT, KEY_PRESENT, KEY_UNKNOWN /* it may be among what was cut */ };
enum key_state metadata_key_state(const struct metadata *metadata, const char *key);

/* Whether the key's last value equals `value`. A truncated value never matches. */
bool metadata_has_value(const struct metadata *metadata, const char *key, const char *value);
