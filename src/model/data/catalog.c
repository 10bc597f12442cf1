#include "model/data/catalog.h"

#include <stdio.h>

#include "util/text.h"
#include "util/units.h"

_Static_assert(sizeof(struct path_key) == 6 * sizeof(void *) + 16, "keys are hashed: no padding");

const char *catalog_name(struct catalog *catalog, const char *text, size_t length)
{
    /* Most names are known, and a known one needs no repair. */
    const void *const known = map_find(&catalog->names, text, strnlen(text, length));
    if (known)
        return map_key(known);
    char *const repaired = text_repair(text, length);
    const char *const interned =
        map_key(map_get(&catalog->names, repaired, strlen(repaired), sizeof(bool)));
    free(repaired);
    return interned;
}

/* Turns OpenMP's "loop$omp$parallel:4@/src/a.c:16:1" into "loop (omp parallel:4) a.c:16". */
static const char *title_of(struct catalog *catalog, const char *name)
{
    const char *const marker = strstr(name, "$omp$");
    const char *const location = marker ? strchr(marker, '@') : NULL;
    if (!location)
        return name;

    const char *const kind = marker + strlen("$omp$");
    const char *const slash = strrchr(location, '/');
    const char *const file = slash ? slash + 1 : location + 1;
    size_t length = strcspn(file, ":");
    if (file[length])
        length += 1 + strcspn(file + length + 1, ":");
    if (strncmp(file, "unknown:", strlen("unknown:")) == 0)
        length = 0;

    char *const title = xprintf("%.*s (omp %.*s)%s%.*s", (int)(marker - name), name,
                                (int)(location - kind), kind, length ? " " : "", (int)length, file);
    const char *const interned = catalog_name(catalog, title, strlen(title));
    free(title);
    return interned;
}

/* Turns OpenMP's ";/src/a.c;solve;16;1;;" into "solve a.c:16". An unnamed lock shows its type. */
static const char *title_of_lock(struct catalog *catalog, const struct path_key *key)
{
    char file[256], function[256], line[16];
    if (sscanf(key->name, ";%255[^;];%255[^;];%15[0-9];", file, function, line) != 3)
        return key->name[0] ? key->name : key->domain;
    if (strcmp(file, "unknown") == 0)
        return key->domain;
    char *const title = xprintf("%s %s:%s", function, basename(file), line);
    const char *const interned = catalog_name(catalog, title, SIZE_MAX);
    free(title);
    return interned;
}

static const char *const group_names[] = {
    [GROUP_OVERFLOW] = "(other)", [GROUP_WITHOUT_KEY] = "(none)"};

/* A value that reads like one of our own groups is shown in quotes. */
static const char *title_of_group(struct catalog *catalog, const struct path_key *key)
{
    const bool is_mistakable = strcmp(key->name, group_names[GROUP_OVERFLOW]) == 0 ||
                               strcmp(key->name, group_names[GROUP_WITHOUT_KEY]) == 0;
    return key->group_type == GROUP_OF_VALUE && is_mistakable
               ? catalog_name(catalog, format_short("\"%s\"", key->name).text, SIZE_MAX)
               : key->name;
}

/* The same task with another parent and no link: its row's path in one shape of table. */
static const struct path *path_with_parent(struct catalog *catalog, struct path_key key,
                                           const struct path *parent, bool linked)
{
    key.parent = parent;
    key.link = NULL;
    key.linked = linked;
    return catalog_path(catalog, &key);
}

static uint32_t take_id(struct catalog *catalog)
{
    if (catalog->free_ids.count)
        return catalog->free_ids.items[--catalog->free_ids.count];
    vec_push(&catalog->by_id, NULL);
    return catalog_path_count(catalog);
}

const struct path *catalog_path(struct catalog *catalog, const struct path_key *key)
{
    struct path *const path = MAP_GET(struct path, &catalog->paths, *key);
    if (path->id)
        return path;

    const struct path *const parent = key->parent;
    const struct path *const above = key->link ? key->link : parent;
    path->id = take_id(catalog);
    catalog->by_id.items[path->id - 1] = path;
    path->serial = ++catalog->paths_made;
    path->key = *key;
    catalog->has_kind[key->kind] = true;
    path->depth = parent ? parent->depth + 1 : 0;
    if (path_is_facet(path)) {
        path->task = parent ? parent->task : NULL;
        path->own = path->merged = path->flat = path->in_domain = path;
        path->title = key->kind == KIND_GROUP      ? title_of_group(catalog, key)
                      : key->kind == KIND_FUNCTION ? key->name
                                                   : title_of_lock(catalog, key);
        return path;
    }
    path->task = path;
    path->title = title_of(catalog, key->name);

    /* A variant may be the path itself. It already has its id, so the recursion ends. */
    struct path_key domain_key = *key;
    domain_key.name = key->domain;
    path->own = path_with_parent(catalog, *key, parent ? parent->own : NULL, false);
    path->merged =
        path_with_parent(catalog, *key, above ? above->merged : NULL, key->link || key->linked);
    path->flat = path_with_parent(catalog, *key, NULL, false);
    path->in_domain = path_with_parent(catalog, domain_key, NULL, false);

    for (const struct path *outer = parent; outer && !path->repeats_name;
         outer = outer->key.parent) {
        path->repeats_name = outer->flat == path->flat;
        path->repeats_domain |= outer->in_domain == path->in_domain;
    }
    return path;
}

const struct path *catalog_set_source(struct catalog *catalog, const struct path *path,
                                      const char *source)
{
    if (source && *source && !path->source)
        catalog->by_id.items[path->id - 1]->source = catalog_name(catalog, source, SIZE_MAX);
    return path;
}

const struct path *catalog_group(struct catalog *catalog, const struct path *row_path,
                                 const char *key, enum group_type type, const char *value)
{
    const char *const name = type == GROUP_OF_VALUE ? value : group_names[type];
    return catalog_path(catalog,
                        &(struct path_key){row_path, .domain = catalog_name(catalog, key, SIZE_MAX),
                                           .name = catalog_name(catalog, name, SIZE_MAX),
                                           .kind = KIND_GROUP, .group_type = (uint8_t)type});
}

struct wait catalog_wait(struct catalog *catalog, struct wait wait)
{
    wait.object = wait.object ? catalog_name(catalog, wait.object, SIZE_MAX) : NULL;
    wait.detail = wait.detail ? catalog_name(catalog, wait.detail, SIZE_MAX) : NULL;
    return wait;
}

const struct path *catalog_adopt(struct catalog *catalog, const struct path *path)
{
    if (!path)
        return NULL;
    struct path_key key = path->key;
    key.parent = catalog_adopt(catalog, key.parent);
    key.link = catalog_adopt(catalog, key.link);
    key.domain = catalog_name(catalog, key.domain, SIZE_MAX);
    key.name = catalog_name(catalog, key.name, SIZE_MAX);
    key.wait = catalog_wait(catalog, key.wait);
    return catalog_set_source(catalog, catalog_path(catalog, &key), path->source);
}

void catalog_free(struct catalog *catalog)
{
    map_free(&catalog->names);
    map_free(&catalog->paths);
    vec_free(&catalog->by_id);
    vec_free(&catalog->users);
    vec_free(&catalog->free_ids);
    *catalog = (struct catalog){0};
}
