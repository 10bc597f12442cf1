#include "model/data/path.h"

#include "util/vec.h"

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
    char *const start = path_join(outer, " > ", false);
    char *const whole = xprintf("%s > (%u more) > %s > %s", start, path->depth - 1 - OUTER_NAMES,
                                path->key.parent->key.name, path->key.name);
    free(start);
    return whole;
}

bool path_is_runaway(const struct path *path)
{
    for (path = path->task; path->depth >= PATH_RUNAWAY_DEPTH; path = path->key.parent)
        if (path->repeats_name)
            return true;
    return false;
}
