#include "store/fields.h"

#include <inttypes.h>
#include <jansson.h>

const char *const number_type_names[] = {"unsigned", "signed", "real"};

char *histogram_encode(const histogram *buckets)
{
    enum { MOST_ENTRY_BYTES = 48 };
    char *const text = xresize(NULL, buckets->count + 1, MOST_ENTRY_BYTES);
    size_t length = 0;
    text[length++] = '{';
    VEC_EACH (bucket, buckets)
        length +=
            (size_t)snprintf(text + length, MOST_ENTRY_BYTES, "%s\"%" PRIu64 "\":%" PRIu64,
                             length > 1 ? "," : "", bucket_ns(bucket), (uint64_t)bucket->count);
    memcpy(text + length, "}", sizeof "}");
    return text;
}

/* By hand, since an hour's recording has millions of these. */
bool histogram_decode(const char *text, histogram *buckets)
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

char *warnings_encode(uint32_t warnings)
{
    bytes text = {0};
    for (enum warning code = 0; code < WARNINGS; code++) {
        if (warnings >> code & 1) {
            vec_append(&text, warning_code(code), strlen(warning_code(code)));
            vec_push(&text, warnings >> code == 1 ? '\0' : ',');
        }
    }
    return text.items;
}

uint32_t warnings_decode(const char *text)
{
    uint32_t warnings = 0;
    for (size_t length; *text; text += length + (text[length] == ',')) {
        length = strcspn(text, ",");
        const enum warning code = warning_with_code(format_word("%.*s", (int)length, text).text);
        warnings |= code < WARNINGS ? 1U << code : 0;
    }
    return warnings;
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
