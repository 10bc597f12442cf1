#include "support/report.h"

#include <stdlib.h>

static void release_json(void *document)
{
    json_decref(document);
}

json_t *free_json_at_teardown(json_t *value)
{
    keep_until_teardown(value, release_json);
    return value;
}

json_t *parse(const char *document)
{
    json_error_t error;
    json_t *const parsed = json_loads(document, JSON_REJECT_DUPLICATES, &error);
    cr_assert(parsed != NULL, "not JSON: %s\n%.2000s", error.text, document);
    return free_json_at_teardown(parsed);
}

json_t *report(const char *format, ...)
{
    FORMAT_ARGUMENTS(words, format);
    return parse(run_ok("itt-top report -f json %s", words));
}

static const char *shown(json_t *value)
{
    char *const dumped = json_dumps(value, JSON_ENCODE_ANY);
    if (dumped)
        keep_until_teardown(dumped, free);
    return dumped ? text("%.3000s", dumped) : "nothing";
}

static json_t *member(json_t *object, const char *key, json_type type)
{
    json_t *const value = json_object_get(object, key);
    if (!value || json_typeof(value) != type)
        cr_assert_fail("no \"%s\" of the right type in %s", key, shown(object));
    return value;
}

int64_t number(json_t *object, const char *key)
{
    return json_integer_value(member(object, key, JSON_INTEGER));
}

const char *string(json_t *object, const char *key)
{
    return json_string_value(member(object, key, JSON_STRING));
}

size_t length(json_t *object, const char *key)
{
    return json_array_size(member(object, key, JSON_ARRAY));
}

json_t *element(json_t *object, const char *key, size_t index)
{
    if (index >= length(object, key))
        cr_assert_fail("no \"%s\"[%zu] in %s", key, index, shown(object));
    return json_array_get(json_object_get(object, key), index);
}

json_t *only_process(json_t *document)
{
    assert_is(length(document, "processes"), 1);
    return element(document, "processes", 0);
}

static json_t *find_beneath(json_t *owner, int64_t parent, const char *path)
{
    const size_t size = strcspn(path, "/");
    for (size_t i = 0; i < length(owner, "tasks"); i++) {
        json_t *found = element(owner, "tasks", i);
        const char *const name = string(found, "name");
        if (json_integer_value(json_object_get(found, "parent")) != parent ||
            strlen(name) != size || strncmp(name, path, size) != 0)
            continue;
        if (!path[size] || (found = find_beneath(owner, number(found, "id"), path + size + 1)))
            return found;
    }
    return NULL;
}

json_t *find_row(json_t *owner, const char *path)
{
    return find_beneath(owner, 0, path);
}

json_t *row(json_t *owner, const char *path)
{
    json_t *const found = find_row(owner, path);
    if (!found)
        cr_assert_fail("no row %s in %s", path, shown(json_object_get(owner, "tasks")));
    return found;
}

json_t *thread_named(json_t *process, const char *name)
{
    for (size_t i = 0;; i++)
        if (strcmp(string(element(process, "threads", i), "name"), name) == 0)
            return element(process, "threads", i);
}

static int64_t sum_where(json_t *object, const char *list, const char *field, const char *wanted,
                         const char *key)
{
    int64_t sum = 0;
    for (size_t i = 0; i < length(object, list); i++)
        if (!wanted || strcmp(string(element(object, list, i), field), wanted) == 0)
            sum += number(element(object, list, i), key);
    return sum;
}

int64_t sum_of(json_t *owner, const char *name, const char *key)
{
    return sum_where(owner, "tasks", "name", name, key);
}

int64_t warning_count(json_t *process, const char *code)
{
    return sum_where(process, "warnings", "code", code, "count");
}

void assert_no_warnings(json_t *process)
{
    for (size_t i = 0; i < length(process, "warnings"); i++) {
        const char *const code = string(element(process, "warnings", i), "code");
        cr_assert(strcmp(code, "starved") == 0, "unexpected warning: %s", code);
    }
    assert_is(number(process, "dropped"), 0);
}

int64_t accounted_for(json_t *process)
{
    return sum_of(process, NULL, "count") + sum_of(process, NULL, "open_count") +
           number(process, "dropped");
}
