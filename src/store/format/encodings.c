#include "store/format/encodings.h"

#include <inttypes.h>
#include <jansson.h>

/* The surrogates start above this code point, and UTF-8 cannot encode them. */
enum { MAX_CODE_POINT = 0xd7ff };

static char *encode_json(const histogram *buckets)
{
    char *text = xstrcopy("{");
    VEC_EACH (bucket, buckets)
        xappendf(&text, "\"%" PRIu64 "\":%" PRIu64 "%s", bucket_ns(bucket), (uint64_t)bucket->count,
                 bucket == vec_last(buckets) ? "}" : ",");
    return text;
}

/* Returns a negative number at the end of the text, or for an invalid character. */
static int32_t get_utf8(const char **text)
{
    const uint8_t first = (uint8_t)(*text)[0];
    if (first < PACKED_ZERO || first >= 0xf0 || (first & 0xc0) == 0x80)
        return -1;
    const int extra_bytes = (first >= 0xc0) + (first >= 0xe0);
    int32_t code = extra_bytes ? first & 0x3f >> extra_bytes : first;
    for (int i = 1; i <= extra_bytes; i++) {
        if (((*text)[i] & 0xc0) != 0x80)
            return -1;
        code = code << 6 | ((*text)[i] & 0x3f);
    }
    *text += 1 + extra_bytes;
    return code - PACKED_ZERO;
}

char *histogram_encode(const histogram *buckets)
{
    VEC_EACH (bucket, buckets)
        if (bucket->count > MAX_CODE_POINT - PACKED_ZERO)
            return encode_json(buckets);

    bytes text = {0};
    uint32_t index = 0;
    vec_push(&text, '#');
    VEC_EACH (bucket, buckets) {
        text_append_character(&text, PACKED_ZERO + (uint32_t)bucket->index - index);
        text_append_character(&text, PACKED_ZERO + (uint32_t)bucket->count);
        index = (uint32_t)bucket->index;
    }
    vec_push(&text, '\0');
    return text.items;
}

/* This parser avoids jansson for speed, since an hour's recording has millions of histograms. */
static bool decode_json(const char *text, histogram *buckets)
{
    const size_t first = buckets->count;
    if (strcmp(text, "{}") == 0)
        return true;

    for (char before = '{'; text[0] == before && text[1] == '"'; before = ',') {
        char *rest;
        const uint64_t ns = strtoull(text + 2, &rest, 10);
        if (rest[0] != '"' || rest[1] != ':' || ns > AMOUNT_MAX)
            return false;
        const uint32_t index = log_bucket(ns, BUCKET_BITS);
        if (buckets->count > first && vec_last(buckets)->index > index)
            return false;
        histogram_append(buckets, first, index, strtoull(rest + 2, &rest, 10));
        text = rest;
    }
    return strcmp(text, "}") == 0;
}

bool histogram_decode(const char *text, histogram *buckets)
{
    if (*text != '#')
        return decode_json(text, buckets);

    const size_t first = buckets->count;
    text++;
    for (int32_t index = 0; *text;) {
        const int32_t step = get_utf8(&text);
        const int32_t count = get_utf8(&text);
        index += step;
        if (step < 0 || count < 0 || index >= BUCKETS)
            return false;
        histogram_append(buckets, first, (uint32_t)index, (uint64_t)count);
    }
    return true;
}

char *warnings_encode(uint32_t warnings)
{
    char *text = warnings ? xstrcopy("") : NULL;
    for (enum warning code = 0; code < COLLECTOR_WARNINGS; code++)
        if (warnings >> code & 1)
            xappendf(&text, "%s%s", *text ? "," : "", warning_code(code));
    return text;
}

uint32_t warnings_decode(const char *text)
{
    uint32_t warnings = 0;
    for (size_t length; *text; text += length + (text[length] == ',')) {
        length = strcspn(text, ",");
        const enum warning code = warning_with_code(format_short("%.*s", (int)length, text).text);
        warnings |= code < COLLECTOR_WARNINGS ? 1U << code : 0;
    }
    return warnings;
}

char *pairs_encode(const struct metadata *metadata)
{
    if (!metadata || metadata->is_guessed)
        return NULL;
    char *text = xstrcopy("");
    for (const struct pair_extent *pair = metadata->pairs; pair < metadata->pairs + metadata->count;
         pair++)
        xappendf(&text, "%s%u+%u%s", *text ? "," : "", pair->key_length, pair->value_length,
                 pair->is_cut ? "!" : "");
    return text;
}

struct metadata *metadata_decode(struct sql_value text, struct sql_value pairs)
{
    if (text.type == SQL_NULL)
        return NULL;
    VEC(struct pair_extent) extents = {0};
    const char *next = sql_to_text(pairs);
    for (char *end; *next; next = *end == ',' ? end + 1 : "") {
        struct pair_extent pair = {.key_length = (uint32_t)strtoul(next, &end, 10)};
        pair.value_length = (uint32_t)strtoul(end, &end, 10);
        pair.is_cut = *end == '!';
        end += pair.is_cut;
        vec_push(&extents, pair);
    }
    char *const repaired = sql_copy_text(text);
    struct metadata *const exact = metadata_of_extents(repaired, extents.items, extents.count);
    struct metadata *const metadata = exact ? exact : metadata_guess(repaired);
    free(repaired);
    vec_free(&extents);
    return metadata;
}

char *argv_encode(const strings *argv)
{
    json_t *const array = json_array();
    VEC_EACH (argument, argv)
        json_array_append_new(array, json_string(*argument));
    char *const text = json_dumps(array, JSON_COMPACT);
    json_decref(array);
    return text;
}

strings argv_decode(const char *text)
{
    strings argv = {0};
    json_t *const array = json_loads(text, 0, NULL);
    for (size_t i = 0; json_is_string(json_array_get(array, i)); i++)
        vec_push(&argv, xstrcopy(json_string_value(json_array_get(array, i))));
    json_decref(array);
    return argv;
}

int64_t open_figure_encode(uint64_t figure, int64_t elapsed_ns)
{
    const int64_t amount = (int64_t)MIN(figure, AMOUNT_MAX);
    return amount > 0 && amount <= elapsed_ns ? amount - elapsed_ns - 1 : amount;
}

uint64_t open_figure_decode(int64_t stored, int64_t elapsed_ns)
{
    return (uint64_t)(stored >= 0 ? stored : MAX(MAX(elapsed_ns, 0) + stored + 1, 0));
}
