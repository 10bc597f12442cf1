#include "reader/sampler/stack_paths.h"

#include "model/data/collect.h"
#include "segment/ticks.h"
#include "util/text.h"

/* With inlined functions, a chain could be deeper than a recording may hold. */
enum { MAX_FUNCTIONS = 1024 };

/* A garbage collection frees nothing if history uses all paths, so it is requested seldom. */
enum { GC_INTERVAL_NS = 2000 * NS_PER_MS };

/* The catalog's copy of a name if it has one already, or null. */
static const char *known_name(const struct catalog *catalog, const char *text)
{
    char *const repaired = text_repair(text, SIZE_MAX);
    const void *const known = map_find(&catalog->names, repaired, strlen(repaired));
    free(repaired);
    return known ? map_key(known) : NULL;
}

static const struct path *add_function(struct stack_paths *paths, const struct path *caller,
                                       const char *location, const char *name)
{
    struct catalog *const catalog = paths->catalog;
    const uint64_t before = catalog->paths_made;
    const struct path *const path = catalog_path(
        catalog, &(struct path_key){.parent = caller,
                                    .domain = catalog_name(catalog, location, SIZE_MAX),
                                    .name = catalog_name(catalog, name, SIZE_MAX),
                                    .kind = KIND_FUNCTION});
    paths->count += catalog->paths_made - before;
    return path;
}

/* Null if the path is new, and the limit has been reached. */
static const struct path *add_within_limit(struct stack_paths *paths, const struct path *caller,
                                           const char *location, const char *name)
{
    if (paths->count < MAX_FUNCTION_PATHS)
        return add_function(paths, caller, location, name);
    const struct path_key key = {.parent = caller,
                                 .domain = known_name(paths->catalog, location),
                                 .name = known_name(paths->catalog, name),
                                 .kind = KIND_FUNCTION};
    return MAP_FIND(struct path, &paths->catalog->paths, key);
}

static const struct path *root_of(struct stack_paths *paths, struct task_at task)
{
    return task.may_be_in_child ? add_function(paths, task.path, "", STACK_TASK_UNKNOWN)
                                : task.path;
}

const struct path *stack_paths_add_pseudo(struct stack_paths *paths, struct task_at task,
                                          const char *name)
{
    return add_function(paths, root_of(paths, task), "", name);
}

const struct path *stack_paths_add_wait(struct stack_paths *paths, const struct path *stack,
                                        struct wait wait)
{
    struct catalog *const catalog = paths->catalog;
    if (paths->count >= MAX_FUNCTION_PATHS || wait.type == WAIT_ON_UNKNOWN)
        return stack;

    struct path_key key = stack->key;
    if (wait_has_holder(&wait)) {
        char *const name = wait_holder_frame(&wait);
        key = (struct path_key){.parent = stack,
                                .domain = catalog_name(catalog, "", SIZE_MAX),
                                .name = catalog_name(catalog, name, SIZE_MAX),
                                .kind = KIND_FUNCTION};
        free(name);
    }
    key.wait = catalog_wait(catalog, wait);
    const uint64_t before = catalog->paths_made;
    const struct path *const path = catalog_path(catalog, &key);
    paths->count += catalog->paths_made - before;
    return path;
}

const struct path *stack_paths_add_names(struct stack_paths *paths, struct task_at task,
                                         const frame_names *names, enum chain_ending ending)
{
    if (!names->count)
        return stack_paths_add_pseudo(paths, task, STACK_NONE);
    const size_t count = MIN(names->count, MAX_FUNCTIONS);
    const bool is_cut = ending == ENDING_CUT || count < names->count;
    paths->too_deep += is_cut;

    const struct path *path = root_of(paths, task);
    if (is_cut || ending == ENDING_LOST)
        path = add_function(paths, path, "", is_cut ? STACK_CUT : STACK_CALLERS_UNKNOWN);
    for (size_t i = count; i-- > 0;) {
        const struct path *const callee =
            add_within_limit(paths, path, names->items[i].location, names->items[i].function);
        path = callee ? catalog_set_source(paths->catalog, callee, names->items[i].source)
                      : add_function(paths, path, "", STACK_TOO_MANY);
        if (!callee) {
            paths->too_many++;
            break;
        }
    }
    return path;
}

const struct path *stack_paths_add(struct stack_paths *paths, struct task_at task,
                                   struct address_space *space, const struct call_chain *chain,
                                   int64_t time_ns)
{
    frame_names names = {0};
    for (size_t i = 0; i < chain->count; i++)
        space_name_address(space, chain->addresses[i], time_ns, &names);
    const struct path *const path = stack_paths_add_names(paths, task, &names, chain->ending);
    vec_free(&names);
    return path;
}

void stack_paths_request_gc(struct stack_paths *paths, int64_t now_ns)
{
    if (paths->count < (size_t)MAX_FUNCTION_PATHS / 4 * 3 || now_ns < paths->next_gc_ns)
        return;
    paths->catalog->is_collection_due = true;
    paths->next_gc_ns = now_ns + GC_INTERVAL_NS;
}

void stack_paths_recount(struct stack_paths *paths)
{
    paths->count = 0;
    MAP_EACH (const struct path, path, &paths->catalog->paths)
        paths->count += path->key.kind == KIND_FUNCTION && catalog_is_marked(paths->catalog, path);
}
