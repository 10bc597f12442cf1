#include "model/data/collect.h"

enum { MIN_PATHS_TO_COLLECT = 20000 };

void catalog_add_user(struct catalog *catalog, const struct catalog_user *user)
{
    vec_push(&catalog->users, user);
}

void catalog_remove_user(struct catalog *catalog, const struct catalog_user *user)
{
    for (size_t i = catalog->users.count; i-- > 0;)
        if (catalog->users.items[i] == user)
            vec_remove(&catalog->users, i, 1);
}

void catalog_pin(struct catalog *catalog, const struct path *path)
{
    if (path && path->id)
        catalog->by_id.items[path->id - 1]->is_pinned = true;
}

void catalog_mark_name(struct catalog *catalog, const char *name)
{
    bool *const is_marked = name ? map_find(&catalog->names, name, strlen(name)) : NULL;
    if (is_marked)
        *is_marked = true;
}

bool catalog_is_marked(const struct catalog *catalog, const struct path *path)
{
    return catalog->marks[path->id];
}

void catalog_mark_path(struct catalog *catalog, const struct path *path)
{
    for (; path && !catalog->marks[path->id]; path = path->key.parent) {
        catalog->marks[path->id] = true;
        catalog_mark_name(catalog, path->key.domain);
        catalog_mark_name(catalog, path->key.name);
        catalog_mark_name(catalog, path->title);
        catalog_mark_name(catalog, path->key.wait.object);
        catalog_mark_name(catalog, path->key.wait.detail);
        catalog_mark_name(catalog, path->source);
        catalog_mark_path(catalog, path->key.link);
        catalog_mark_path(catalog, path->own);
        catalog_mark_path(catalog, path->merged);
        catalog_mark_path(catalog, path->flat);
        catalog_mark_path(catalog, path->in_domain);
    }
}

void catalog_mark_snapshot(struct catalog *catalog, const struct snapshot *snapshot)
{
    catalog_mark_name(catalog, snapshot->ignored_calls);
    VEC_EACH (thread, &snapshot->threads) {
        catalog_mark_name(catalog, thread->waits_in);
        catalog_mark_path(catalog, thread->stack);
    }
    VEC_EACH (task, &snapshot->open)
        catalog_mark_path(catalog, task->path);
    VEC_EACH (facet, &snapshot->open_facets)
        catalog_mark_path(catalog, facet->path);
    VEC_EACH (counter, &snapshot->counters) {
        catalog_mark_name(catalog, counter->domain);
        catalog_mark_name(catalog, counter->name);
    }
}

void catalog_mark_slow(struct catalog *catalog, const struct slow_instance *slow)
{
    catalog_mark_path(catalog, slow->path);
    catalog_mark_name(catalog, slow->thread_name);
    VEC_EACH (span, &slow->spans) {
        catalog_mark_path(catalog, span->path);
        catalog_mark_name(catalog, span->thread_name);
    }
}

void catalog_mark_update(struct catalog *catalog, const struct update *update)
{
    catalog_mark_snapshot(catalog, &update->snapshot);
    VEC_EACH (change, &update->changes)
        catalog_mark_path(catalog, change->path);
    VEC_EACH (span, &update->spans)
        catalog_mark_path(catalog, span->path);
    VEC_EACH (slow, &update->slow)
        catalog_mark_slow(catalog, slow);
    VEC_EACH (sample, &update->samples)
        catalog_mark_path(catalog, sample->stack);
}

static void sweep(struct catalog *catalog)
{
    for (struct path *path = map_first(&catalog->paths), *next; path; path = next) {
        next = map_next(path);
        if (!catalog->marks[path->id]) {
            catalog->by_id.items[path->id - 1] = NULL;
            vec_push(&catalog->free_ids, path->id);
            map_remove(&catalog->paths, path);
        }
    }
    for (bool *is_marked = map_first(&catalog->names), *next; is_marked; is_marked = next) {
        next = map_next(is_marked);
        if (*is_marked)
            *is_marked = false;
        else
            map_remove(&catalog->names, is_marked);
    }
}

void catalog_collect(struct catalog *catalog)
{
    const bool has_grown =
        map_count(&catalog->paths) >= MAX(2 * catalog->survivors, MIN_PATHS_TO_COLLECT);
    if (catalog->keeps_all || !(has_grown || catalog->is_collection_due))
        return;
    catalog->is_collection_due = false;
    catalog->marks = xzalloc(catalog_path_count(catalog) + 1, sizeof *catalog->marks);
    MAP_EACH (const struct path, path, &catalog->paths)
        if (path->is_pinned)
            catalog_mark_path(catalog, path);
    VEC_EACH (user, &catalog->users)
        if ((*user)->mark)
            (*user)->mark((*user)->context, catalog);
    VEC_EACH (user, &catalog->users)
        if ((*user)->forget)
            (*user)->forget((*user)->context, catalog);
    sweep(catalog);
    free(catalog->marks);
    catalog->marks = NULL;
    catalog->survivors = map_count(&catalog->paths);
}
