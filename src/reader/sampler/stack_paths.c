#include "reader/sampler/stack_paths.h"

#include "model/data/collect.h"
#include "util/text.h"

/* With inlined functions, a chain could be deeper than a recording may hold. */
enum { MAX_FUNCTIONS = 1024 };

/* History may hold on to all the paths, and then every collection is in vain. */
enum { COLLECTION_GAP_NS = 2000 * NS_PER_MS };

struct function_name {
    const char *where, *name;
};

/* The catalog's copy if it has one already, or null. */
static const char *known_name(const struct catalog *catalog, const char *text)
{
    char *const repaired = text_repair(text, SIZE_MAX);
    const void *const known = map_find(&catalog->names, repaired, strlen(repaired));
    free(repaired);
    return known ? map_key(known) : NULL;
}

static const struct path *add(struct stacks *stacks, const struct path *caller,
                              struct function_name function)
{
    struct catalog *const catalog = stacks->catalog;
    const uint64_t before = catalog->paths_made;
    const struct path *const path = catalog_path(
        catalog, &(struct path_key){.parent = caller,
                                    .domain = catalog_name(catalog, function.where, SIZE_MAX),
                                    .name = catalog_name(catalog, function.name, SIZE_MAX),
                                    .kind = KIND_FUNCTION});
    stacks->path_count += catalog->paths_made - before;
    return path;
}

/* Null if it would be one path too many. */
static const struct path *add_within_limit(struct stacks *stacks, const struct path *caller,
                                           struct function_name function)
{
    if (stacks->path_count < MAX_FUNCTION_PATHS)
        return add(stacks, caller, function);
    const struct path_key key = {.parent = caller,
                                 .domain = known_name(stacks->catalog, function.where),
                                 .name = known_name(stacks->catalog, function.name),
                                 .kind = KIND_FUNCTION};
    return MAP_FIND(struct path, &stacks->catalog->paths, key);
}

static const struct path *add_pseudo(struct stacks *stacks, const struct path *caller,
                                     const char *name)
{
    return add(stacks, caller, (struct function_name){"", name});
}

static const struct path *root_of(struct stacks *stacks, struct task_at task)
{
    return task.is_enclosing ? add_pseudo(stacks, task.path, STACK_TASK_UNKNOWN) : task.path;
}

const struct path *stacks_pseudo_path(struct stacks *stacks, struct task_at task, const char *name)
{
    return add_pseudo(stacks, root_of(stacks, task), name);
}

const struct path *stacks_add_holder(struct stacks *stacks, const struct path *stack,
                                     const char *thread, const char *task)
{
    char *const name = xprintf(STACK_HELD_BY "%s, in %s]", thread, task);
    const struct path *const path =
        add_within_limit(stacks, stack, (struct function_name){"", name});
    free(name);
    return path ? path : stack;
}

void stacks_request_collection(struct stacks *stacks, int64_t now_ns)
{
    if (stacks->path_count < (size_t)MAX_FUNCTION_PATHS / 4 * 3 || now_ns < stacks->next_request_ns)
        return;
    stacks->catalog->is_collection_due = true;
    stacks->next_request_ns = now_ns + COLLECTION_GAP_NS;
}

void stacks_recount(struct stacks *stacks)
{
    stacks->path_count = 0;
    MAP_EACH (const struct path, path, &stacks->catalog->paths)
        stacks->path_count +=
            path->key.kind == KIND_FUNCTION && catalog_is_marked(stacks->catalog, path);
}

typedef VEC(struct function_name) function_names;

/* Innermost first. The texts are the space's. Views know libc's functions by their place. */
static function_names name_calls(struct space *space, const struct call_chain *chain,
                                 int64_t time_ns)
{
    function_names names = {0};
    for (size_t i = 0; i < chain->count; i++) {
        const uint64_t address = chain->addresses[i];
        struct region *const region = space_region(space, address, time_ns);
        struct place *const place = region_place(region, address);
        const char *const file = region->map.path ? basename(region->map.path) : NULL;
        if (place) {
            region_describe(region, place, address);
            for (size_t level = place->functions.count; level-- > 0;) {
                const struct function_text *const text = &place->functions.items[level];
                const char *const where = file && place_is_libc(file) ? file : text->where;
                vec_push(&names, (struct function_name){where, text->name});
            }
            continue;
        }
        const char *const generated = space_generated_name(space, address, time_ns);
        const char *const nameless = file ? STACK_UNREADABLE_FILE : STACK_GENERATED;
        vec_push(&names, (struct function_name){file ? file : "generated code",
                                                generated ? generated : nameless});
    }
    return names;
}

const struct path *stacks_path(struct stacks *stacks, struct task_at task, struct space *space,
                               const struct call_chain *chain, int64_t time_ns)
{
    if (!chain->count)
        return stacks_pseudo_path(stacks, task, STACK_NONE);

    function_names names = name_calls(space, chain, time_ns);
    const size_t count = MIN(names.count, MAX_FUNCTIONS);
    const bool is_cut = chain->ending == ENDING_CUT || count < names.count;
    stacks->too_deep += is_cut;

    const struct path *path = root_of(stacks, task);
    if (is_cut || chain->ending == ENDING_LOST)
        path = add_pseudo(stacks, path, is_cut ? STACK_CUT : STACK_CALLERS_UNKNOWN);
    for (size_t i = count; i-- > 0;) {
        const struct path *const inner = add_within_limit(stacks, path, names.items[i]);
        path = inner ? inner : add_pseudo(stacks, path, STACK_TOO_MANY);
        if (!inner) {
            stacks->too_many++;
            break;
        }
    }
    vec_free(&names);
    return path;
}
