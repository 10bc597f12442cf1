#include "model/data/path.h"

#include "util/map.h"
#include "util/text.h"
#include "util/vec.h"

_Static_assert(sizeof(struct path_key) == 4 * sizeof(void *) + 8, "keys are hashed: no padding");

static struct map paths;
static VEC(const struct path *) by_id;

static const char *const kind_names[KINDS] = {"task",   "overlapped", "frame",
                                              "region", "event",      "marker"};

/* Turns OpenMP's "loop$omp$parallel:4@/src/a.c:16:1" into "loop (omp parallel:4) a.c:16". */
static const char *title_of(const char *name)
{
    const char *const marker = strstr(name, "$omp$");
    const char *const place = marker ? strchr(marker, '@') : NULL;
    if (!place)
        return name;

    const char *const kind = marker + strlen("$omp$");
    const char *const slash = strrchr(place, '/');
    const char *const file = slash ? slash + 1 : place + 1;
    size_t length = strcspn(file, ":");
    if (file[length])
        length += 1 + strcspn(file + length + 1, ":");
    if (strncmp(file, "unknown:", strlen("unknown:")) == 0)
        length = 0;

    char *const title = xprintf("%.*s (omp %.*s)%s%.*s", (int)(marker - name), name,
                                (int)(place - kind), kind, length ? " " : "", (int)length, file);
    const char *const kept = text_intern(title, strlen(title));
    free(title);
    return kept;
}

static const struct path *variant(struct path_key key, const struct path *parent, bool linked)
{
    key.parent = parent;
    key.link = NULL;
    key.linked = linked;
    return path_get(&key);
}

const struct path *path_get(const struct path_key *key)
{
    struct path *const path = MAP_GET(struct path, &paths, *key);
    if (path->id)
        return path;

    const struct path *const parent = key->parent;
    const struct path *const above = key->link ? key->link : parent;
    vec_push(&by_id, path);
    path->id = (uint32_t)by_id.count;
    path->key = *key;
    path->depth = parent ? parent->depth + 1 : 0;
    path->title = title_of(key->name);

    /* Any of these may be the path itself, which by now can be found. */
    struct path_key domain_key = *key;
    domain_key.name = key->domain;
    path->own = variant(*key, parent ? parent->own : NULL, false);
    path->merged = variant(*key, above ? above->merged : NULL, key->link || key->linked);
    path->flat = variant(*key, NULL, false);
    path->in_domain = variant(domain_key, NULL, false);

    for (const struct path *outer = parent; outer && !path->repeats_name;
         outer = outer->key.parent) {
        path->repeats_name = outer->flat == path->flat;
        path->repeats_domain |= outer->in_domain == path->in_domain;
    }
    return path;
}

const struct path *path_by_id(uint32_t id)
{
    return by_id.items[id - 1];
}

uint32_t path_count(void)
{
    return (uint32_t)by_id.count;
}

void path_forget_all(void)
{
    map_free(&paths);
    vec_free(&by_id);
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

const char *kind_name(enum kind kind)
{
    return kind_names[kind];
}

enum kind kind_named(const char *name)
{
    enum kind kind = 0;
    while (kind < KINDS && strcmp(kind_names[kind], name) != 0)
        kind++;
    return kind;
}
