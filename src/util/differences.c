/* Shortens long values that are much alike, such as oneDNN's descriptions, to how they differ. */
#include "util/map.h"
#include "util/text.h"

static const char separators[] = " ,;&?/";

/* How many of the values have a word. */
struct word_use {
    size_t values, last_value;
};

static const char *next_word(const char *at, size_t *length)
{
    at += strspn(at, separators);
    *length = strcspn(at, separators);
    return *length ? at : NULL;
}

static char *without_common_words(const char *value, const struct map *uses, size_t count)
{
    bytes kept = {0};
    const char *after_kept = NULL;
    size_t length;
    for (const char *at = value; (at = next_word(at, &length)); at += length) {
        if (((const struct word_use *)map_find(uses, at, length))->values == count)
            continue;
        if (after_kept && after_kept + strspn(after_kept, separators) == at)
            vec_append(&kept, after_kept, (size_t)(at - after_kept));
        else if (after_kept)
            vec_append(&kept, " .. ", strlen(" .. "));
        vec_append(&kept, at, length);
        after_kept = at + length;
    }
    if (!kept.count)
        return xstrcopy(value);
    vec_push(&kept, '\0');
    return kept.items;
}

strings text_differences(const char *const *values, size_t count)
{
    struct map uses = {0};
    for (size_t i = 0; i < count; i++) {
        size_t length;
        for (const char *at = values[i]; (at = next_word(at, &length)); at += length) {
            struct word_use *const use = map_get(&uses, at, length, sizeof *use);
            use->values += use->last_value != i + 1;
            use->last_value = i + 1;
        }
    }
    strings shortened = {0};
    for (size_t i = 0; i < count; i++)
        vec_push(&shortened, without_common_words(values[i], &uses, count));
    map_free(&uses);
    return shortened;
}
