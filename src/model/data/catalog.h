/* Interns names and paths, so that both compare by address. A zeroed catalog is empty. */
#pragma once

#include "model/data/path.h"
#include "util/map.h"
#include "util/vec.h"

struct catalog {
    struct map names, paths;
    VEC(struct path *) by_id;         /* null for an id that is free */
    uint64_t paths_made;              /* including paths that have been freed */
    bool has_kind[KINDS_WITH_FACETS]; /* lets queries skip kinds that never occurred */

    /* State of the garbage collector in collect.h. */
    bool keeps_all;         /* never collect: a recording may refer to any path again */
    bool is_collection_due; /* even if the catalog has not doubled */
    VEC(const struct catalog_user *) users;
    VEC(uint32_t) free_ids;
    size_t survivors; /* how many paths the last collection left */
    bool *marks;      /* by id, during a collection */
};

/* Interns the text as valid UTF-8. It stops at a zero byte or after `length` bytes. */
const char *catalog_name(struct catalog *catalog, const char *text, size_t length);
/* The key's names and paths must be this catalog's. */
const struct path *catalog_path(struct catalog *catalog, const struct path_key *key);
/* Gives a function's path a copy of `source`, unless that is null or it has one. Returns it. */
const struct path *catalog_set_source(struct catalog *catalog, const struct path *path,
                                      const char *source);
/* The path of a row's group. Only a GROUP_OF_VALUE needs the value. */
const struct path *catalog_group(struct catalog *catalog, const struct path *row_path,
                                 const char *key, enum group_type type, const char *value);
/* The same wait, with its text interned. */
struct wait catalog_wait(struct catalog *catalog, struct wait wait);
/* This catalog's copy of a path from another. */
const struct path *catalog_adopt(struct catalog *catalog, const struct path *path);
void catalog_free(struct catalog *catalog);

static inline const struct path *catalog_path_with_id(const struct catalog *catalog, uint32_t id)
{
    return catalog->by_id.items[id - 1];
}

/* No path has a higher id. */
static inline uint32_t catalog_path_count(const struct catalog *catalog)
{
    return (uint32_t)catalog->by_id.count;
}
