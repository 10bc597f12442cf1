#include "model/data/metadata.h"

#include "util/text.h"

typedef VEC(struct pair_extent) pair_extents;

/* The distance in the text from the start of a pair to the start of the next. */
static size_t stride_of(const struct pair_extent *pair)
{
    return (size_t)pair->key_length + pair->value_length + (pair->is_cut ? strlen(CUT_MARK) : 0) +
           strlen(PAIR_SEPARATOR);
}

struct metadata *metadata_of_extents(const char *text, const struct pair_extent *pairs,
                                     size_t count)
{
    const size_t length = strlen(text), size = sizeof(struct metadata) + count * sizeof *pairs;
    size_t covered = 0;
    for (size_t i = 0; i < count; i++)
        covered += stride_of(&pairs[i]);
    if (covered != length + strlen(PAIR_SEPARATOR))
        return NULL;

    struct metadata *const metadata = xresize(NULL, size + length + 1, 1);
    *metadata = (struct metadata){.size = size + length + 1, .count = (uint32_t)count};
    memcpy(metadata->pairs, pairs, count * sizeof *pairs);
    memcpy(metadata->pairs + count, text, length + 1);
    return metadata;
}

/* Returns the number of bytes appended. */
static uint32_t append_repaired(bytes *text, const char *more)
{
    char *const repaired = text_repair(more, SIZE_MAX);
    const size_t length = strlen(repaired);
    vec_append(text, repaired, length);
    free(repaired);
    return (uint32_t)length;
}

struct metadata *metadata_of_pairs(const struct pair *pairs, size_t count)
{
    bytes text = {0};
    pair_extents extents = {0};
    for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
        struct pair_extent extent = {.is_cut = pair->is_cut};
        vec_append(&text, PAIR_SEPARATOR, pair > pairs ? strlen(PAIR_SEPARATOR) : 0);
        if (pair->key) {
            extent.key_length = append_repaired(&text, pair->key) + 1;
            vec_push(&text, '=');
        }
        extent.value_length = append_repaired(&text, pair->value);
        vec_append(&text, CUT_MARK, pair->is_cut ? strlen(CUT_MARK) : 0);
        vec_push(&extents, extent);
    }
    vec_push(&text, '\0');
    struct metadata *const metadata = metadata_of_extents(text.items, extents.items, count);
    vec_free(&text);
    vec_free(&extents);
    return metadata;
}

struct metadata *metadata_of_list(const char *list, size_t length)
{
    VEC(struct pair) pairs = {0};
    struct pair pair;
    for (size_t at = 0; pairs_next(list, length, &at, &pair);)
        vec_push(&pairs, pair);
    struct metadata *const metadata =
        pairs.count ? metadata_of_pairs(pairs.items, pairs.count) : NULL;
    vec_free(&pairs);
    return metadata;
}

struct metadata *metadata_guess(const char *text)
{
    pair_extents extents = {0};
    for (const char *at = text;;) {
        const char *const next = strstr(at, PAIR_SEPARATOR);
        const size_t length = next ? (size_t)(next - at) : strlen(at);
        const char *const equals = memchr(at, '=', length);
        const uint32_t key_length = equals ? (uint32_t)(equals + 1 - at) : 0;
        vec_push(&extents, (struct pair_extent){key_length, (uint32_t)length - key_length, false});
        if (!next)
            break;
        at = next + strlen(PAIR_SEPARATOR);
    }
    struct metadata *const metadata = metadata_of_extents(text, extents.items, extents.count);
    metadata->is_guessed = true;
    vec_free(&extents);
    return metadata;
}

struct metadata *metadata_copy(const struct metadata *metadata)
{
    return metadata ? xcopy(metadata, metadata->size) : NULL;
}

static bool equals(const char *part, size_t length, const char *text)
{
    return strlen(text) == length && memcmp(part, text, length) == 0;
}

/* The last pair that has the key, or null. `value` gets where its value starts. */
static const struct pair_extent *find_last(const struct metadata *metadata, const char *key,
                                           const char **value)
{
    const struct pair_extent *last = NULL;
    const char *const text = metadata_text(metadata);
    for (size_t i = 0, at = 0; metadata && i < metadata->count; i++) {
        const struct pair_extent *const pair = &metadata->pairs[i];
        /* An empty pair that is cut stands for whole pairs that did not fit. */
        const bool marks_lost_pairs = pair->is_cut && !pair->value_length;
        if (pair->key_length ? equals(text + at, pair->key_length - 1, key)
                             : !marks_lost_pairs && strcmp(key, FORMATTED_KEY) == 0) {
            last = pair;
            *value = text + at + pair->key_length;
        }
        at += stride_of(pair);
    }
    return last;
}

enum key_state metadata_key_state(const struct metadata *metadata, const char *key)
{
    const char *value;
    const struct pair_extent *const pair = find_last(metadata, key, &value);
    if (pair)
        return pair->is_cut ? KEY_UNKNOWN : KEY_PRESENT;
    for (size_t i = 0; metadata && i < metadata->count; i++)
        if (metadata->pairs[i].is_cut && !metadata->pairs[i].key_length)
            return KEY_UNKNOWN;
    return KEY_ABSENT;
}

/* Guessed pairs are wrong if a value holds "; ", so the whole text is searched instead. */
static bool text_has_value(const char *text, const char *key, const char *value)
{
    char *const padded = xprintf("; %s; ", text);
    char *const keyed = xprintf("; %s=%s; ", key, value), *const bare = xprintf("; %s; ", value);
    const bool found =
        strstr(padded, keyed) || (strcmp(key, FORMATTED_KEY) == 0 && strstr(padded, bare));
    free(padded);
    free(keyed);
    free(bare);
    return found;
}

bool metadata_has_value(const struct metadata *metadata, const char *key, const char *value)
{
    if (metadata && metadata->is_guessed)
        return text_has_value(metadata_text(metadata), key, value);
    const char *start;
    const struct pair_extent *const pair = find_last(metadata, key, &start);
    return pair && !pair->is_cut && equals(start, pair->value_length, value);
}
