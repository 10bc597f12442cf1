/*
 * Frees the names and paths that nothing uses, by marking and sweeping, so that a viewer or a
 * recorder can run for months beside programs whose names keep changing.
 */
#pragma once

#include "model/data/update.h"

/* A root of the collection: code that holds names or paths between moments. It must not move. */
struct catalog_user {
    void *context;
    /* Marks all that it keeps. May be null. */
    void (*mark)(void *context, struct catalog *catalog);
    /* Drops its pointers to unmarked paths, which are about to be freed. May be null. */
    void (*forget)(void *context, const struct catalog *catalog);
};

void catalog_add_user(struct catalog *catalog, const struct catalog_user *user);
void catalog_remove_user(struct catalog *catalog, const struct catalog_user *user);

/* For a user's `mark` to call. Null is allowed. A path's names, ancestors and rows go with it. */
void catalog_mark_path(struct catalog *catalog, const struct path *path);
void catalog_mark_name(struct catalog *catalog, const char *name);
void catalog_mark_snapshot(struct catalog *catalog, const struct snapshot *snapshot);
void catalog_mark_slow(struct catalog *catalog, const struct slow_instance *slow);
void catalog_mark_update(struct catalog *catalog, const struct update *update);
/* For a user's `forget` to call. */
bool catalog_is_marked(const struct catalog *catalog, const struct path *path);

/* Keeps a path for ever. This is for the few that a user selected, or that Prometheus exports. */
void catalog_pin(struct catalog *catalog, const struct path *path);

/*
 * Collects, if the catalog is large and has doubled since the last time. Call it between moments,
 * when no table or other answer to a query is held. The ids of freed paths are used again.
 */
void catalog_collect(struct catalog *catalog);
