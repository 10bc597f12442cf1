#include "model/data/path.h"

#include "util/vec.h"

const struct kind_traits kind_table[KINDS_WITH_FACETS] = {
    [KIND_TASK] = {"task", "", .nests = true},
    [KIND_OVERLAPPED] = {"overlapped", "overlapped", .overlaps = true},
    [KIND_FRAME] = {"frame", "frames", .named_by_domain = true},
    [KIND_REGION] = {"region", .lane = "regions"},
    [KIND_EVENT] = {"event", "events", .may_be_instant = true},
    [KIND_MARKER] = {"marker", "markers", .is_instant = true},
    [KIND_GROUP] = {.name = "group"},
    [KIND_LOCK_WAIT] = {.name = "lock_wait"},
    [KIND_LOCK_HOLD] = {.name = "lock_hold"},
    [KIND_FUNCTION] = {.name = "function"},
};

enum kind kind_named(const char *name)
{
    enum kind kind = 0;
    while (kind < KINDS_WITH_FACETS && strcmp(kind_table[kind].name, name) != 0)
        kind++;
    return kind;
}

char *path_join(const struct path *path, const char *separator, bool titles)
{
    VEC(const char *) names = {0};
    for (; path; path = path->key.parent)
        vec_push(&names, titles ? path->title : path->key.name);

    bytes joined = {0};
    for (size_t i = names.count; i-- > 0;) {
        vec_append(&joined, names.items[i], strlen(names.items[i]));
        if (i > 0)
            vec_append(&joined, separator, strlen(separator));
    }
    vec_push(&joined, '\0');
    vec_free(&names);
    return joined.items;
}

char *path_describe(const struct path *path)
{
    enum { OUTER_NAMES = 4 };
    if (path->depth < 3 * OUTER_NAMES)
        return path_join(path, " > ", false);

    const struct path *outer = path;
    while (outer->depth >= OUTER_NAMES)
        outer = outer->key.parent;
    char *text = path_join(outer, " > ", false);
    xappendf(&text, " > (%u more) > %s > %s", path->depth - 1 - OUTER_NAMES,
             path->key.parent->key.name, path->key.name);
    return text;
}

bool path_is_runaway(const struct path *path)
{
    for (path = path->task; path->depth >= PATH_RUNAWAY_DEPTH; path = path->key.parent)
        if (path->repeats_name)
            return true;
    return false;
}
