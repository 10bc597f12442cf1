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
