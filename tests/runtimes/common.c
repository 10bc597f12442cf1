#include "runtimes/common.h"

json_t *find_member(json_t *owner, const char *array, const char *key, const char *part)
{
    json_t *found = NULL;
    for (size_t i = 0; i < length(owner, array); i++) {
        json_t *const each = element(owner, array, i);
        const char *const value = json_string_value(json_object_get(each, key));
        if (value && strstr(value, part)) {
            cr_assert_null(found, "several %s have \"%s\" in their %s", array, part, key);
            found = each;
        }
    }
    return found;
}

json_t *member(json_t *owner, const char *array, const char *key, const char *part)
{
    json_t *const found = find_member(owner, array, key, part);
    cr_assert_not_null(found, "none of the %s has \"%s\" in its %s", array, part, key);
    return found;
}

const char *first_user(json_t *lock, const char *users)
{
    json_t *const user = element(lock, users, 0);
    cr_assert_gt(length(user, "path"), 0, "the first of the %s was in no task", users);
    return json_string_value(element(user, "path", length(user, "path") - 1));
}

json_t *events_named(json_t *trace, const char *part)
{
    json_t *const found = free_json_at_teardown(json_array());
    for (size_t i = 0; i < length(trace, "traceEvents"); i++) {
        json_t *const event = element(trace, "traceEvents", i);
        /* A span is either one event or a pair, of which this takes the first. */
        if (strstr(string(event, "name"), part) && strchr("Xb", string(event, "ph")[0]))
            json_array_append(found, event);
    }
    return found;
}
