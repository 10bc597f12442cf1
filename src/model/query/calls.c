#include "model/query/calls.h"

#include "model/data/pseudo.h"

contributions calls_list_stacks(const struct window *window, const struct scope *scope)
{
    contributions list = {0};
    if (calls_are_sampled(window->session))
        list = contributions_of(window, scope, (struct contribution_options){.facets = true});
    size_t kept = 0;
    VEC_EACH (each, &list)
        if (each->path->key.kind == KIND_FUNCTION && contribution_totals(each).sum_ns)
            list.items[kept++] = *each;
    list.count = kept;
    return list;
}

bool calls_are_sampled(const struct session *session)
{
    return session->catalog.has_kind[KIND_FUNCTION];
}

typedef VEC(const struct path *) function_list;

struct call_tree_builder {
    struct call_tree *tree;
    unsigned flags;
    const struct map *idle_stacks;
    function_list functions; /* of one stack, innermost first */
    struct map waits;        /* the time of each call on each object that it waited on */
};

static struct call *child_of(struct call_tree *tree, struct call *parent, const char *name)
{
    const void *const key[] = {parent, name};
    struct call *const call = MAP_GET(struct call, &tree->calls, key);
    if (!call->name)
        *call = (struct call){name, .parent = parent,
                              .id = (parent->id + (uintptr_t)name) * UINT64_C(0x9e3779b97f4a7c15)};
    return call;
}

static bool is_pseudo_function(const struct path *function)
{
    return !function->key.domain[0];
}

/* Keeps only the outermost libc function: the inner ones differ by version, and hide the caller. */
static void drop_libc_internals(function_list *functions)
{
    const size_t first = wait_has_holder(stack_wait(functions->items[0]));
    size_t end = first;
    while (end < functions->count && location_is_libc(functions->items[end]->key.domain) &&
           strcmp(functions->items[end]->key.name, STACK_SIGNAL) != 0)
        end++;
    if (end > first)
        vec_remove(functions, first, end - 1 - first);
}

/* A stripped runtime is known by its module, and one with debug information by its names. */
bool function_is_in_pool_runtime(const struct path *function)
{
    static const char *const prefixes[] = {"libomp", "libiomp", "libgomp", "libtbb.",
                                           "__kmp",  "kmp_",    "gomp_",   "tbb::detail::r1::"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (strncmp(function->key.domain, prefixes[i], strlen(prefixes[i])) == 0 ||
            strncmp(function->key.name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

bool stack_is_idle_worker(const struct path *stack)
{
    bool is_worker = false;
    for (const struct path *function = stack; function != stack->task;
         function = function->key.parent) {
        if (function_is_in_pool_runtime(function))
            is_worker = true;
        else if (!location_is_libc(function->key.domain) && !is_pseudo_function(function))
            return false;
    }
    return is_worker;
}

static void add_line(struct call_tree *tree, struct call *call, const struct path *function,
                     uint64_t ns)
{
    const void *const key[] = {call, function->key.domain};
    struct call_line *const line = MAP_GET(struct call_line, &tree->lines, key);
    if (!line->place) {
        *line =
            (struct call_line){function->key.domain, function->source, .next = call->first_line};
        call->first_line = line;
    }
    line->ns = amount_add(line->ns, ns);
    if (line->ns > call->place_ns) {
        call->place = line->place;
        call->place_ns = line->ns;
    }
}

/* The parts of a wait that wait_describe shows. */
static struct wait wait_as_shown(struct wait wait)
{
    const bool shows_pid =
        (wait.type == WAIT_ON_PIPE && wait.detail) || wait.type == WAIT_ON_CPU_PROCESS;
    wait.id = shows_pid ? wait.id : 0;
    wait.outcome = OUTCOME_UNKNOWN;
    wait.is_output &= wait.detail != NULL;
    return wait.object ? wait : (struct wait){0};
}

/* It is hashed, so it has no padding. */
struct leaf_key {
    const struct call *call;
    const char *place;
    struct wait wait;
};

/* Adds samples that ended in the call, at this place. */
static void add_leaf(struct call_tree_builder *builder, struct call *call, const char *place,
                     const struct wait *wait, const struct totals *samples)
{
    struct leaf_key key = {call, place, .wait = wait_as_shown(*wait)};
    struct call_leaf *const leaf = MAP_GET(struct call_leaf, &builder->tree->leaves, key);
    if (!leaf->place) {
        *leaf = (struct call_leaf){place, wait->object ? wait : NULL, .next = call->first_leaf};
        call->first_leaf = leaf;
    }
    totals_add(&leaf->totals, samples);
    totals_add(&call->self, samples);
    if (!wait->object)
        return;

    key.place = NULL;
    uint64_t *const sum_ns = MAP_GET(uint64_t, &builder->waits, key);
    *sum_ns = amount_add(*sum_ns, samples->sum_ns);
    if (*sum_ns > call->wait_ns) {
        call->wait = wait;
        call->wait_ns = *sum_ns;
    }
}

static void add_stack(struct call_tree_builder *builder, const struct path *row_path,
                      const struct path *stack, struct totals samples)
{
    function_list *const functions = &builder->functions;
    const bool is_bottom_up = builder->flags & CALLS_BOTTOM_UP;
    const struct path *const task = stack->task;
    functions->count = 0;
    for (const struct path *path = stack; path != task; path = path->key.parent)
        if (!(builder->flags & CALLS_MERGE_RECURSION) || !functions->count ||
            (*vec_last(functions))->key.name != path->key.name)
            vec_push(functions, path);
    if (is_bottom_up && functions->count)
        drop_libc_internals(functions);

    struct call *call = MAP_GET(struct call, &builder->tree->roots, row_path);
    totals_add(&call->total, &samples);
    if ((builder->flags & CALLS_GATHER_IDLE && stack_is_idle_worker(stack)) ||
        (builder->idle_stacks && MAP_FIND(void, builder->idle_stacks, stack))) {
        call = child_of(builder->tree, call, CALLS_IDLE);
        totals_add(&call->total, &samples);
        call->place = "";
    }
    for (size_t i = 0; i < functions->count; i++) {
        const size_t at = is_bottom_up ? i : functions->count - 1 - i;
        call = child_of(builder->tree, call, functions->items[at]->key.name);
        totals_add(&call->total, &samples);
        if (at == 0)
            add_leaf(builder, call, functions->items[0]->key.domain, stack_wait(stack), &samples);
        add_line(builder->tree, call, functions->items[at], samples.sum_ns);
    }
}

static int smallest_first(const void *left, const void *right)
{
    const struct call *const a = *(struct call *const *)left;
    const struct call *const b = *(struct call *const *)right;
    const int order = COMPARE(a->total.sum_ns, b->total.sum_ns);
    return order ? order : strcmp(b->name, a->name);
}

static void finish_tree(struct call_tree_builder *builder)
{
    struct call_tree *const tree = builder->tree;
    vec_free(&builder->functions);
    map_free(&builder->waits);

    VEC(struct call *) sorted = {0};
    MAP_EACH (struct call, call, &tree->calls)
        vec_push(&sorted, call);
    vec_sort(&sorted, smallest_first);
    VEC_EACH (call, &sorted) {
        (*call)->next_sibling = (*call)->parent->first_child;
        (*call)->parent->first_child = *call;
    }
    vec_free(&sorted);
}

void call_tree_build(struct call_tree *tree, const struct window *window, const struct scope *scope,
                     const struct table *table, unsigned flags)
{
    call_tree_build_with_idle(tree, window, scope, table, flags, NULL);
}

void call_tree_build_with_idle(struct call_tree *tree, const struct window *window,
                               const struct scope *scope, const struct table *table, unsigned flags,
                               const struct map *idle_stacks)
{
    struct call_tree_builder builder = {tree, flags, .idle_stacks = idle_stacks};
    *tree = (struct call_tree){0};
    contributions stacks = calls_list_stacks(window, scope);
    VEC_EACH (each, &stacks)
        add_stack(&builder, each->path->task ? table_row_path(table, each->path->task) : NULL,
                  each->path, contribution_totals(each));
    vec_free(&stacks);
    finish_tree(&builder);
}

void call_tree_of_samples(struct call_tree *tree, const struct sample_sums *sums, unsigned flags)
{
    struct call_tree_builder builder = {tree, .flags = flags};
    *tree = (struct call_tree){0};
    VEC_EACH (each, &sums->stacks)
        add_stack(&builder, each->stack->task ? each->stack->task->merged : NULL, each->stack,
                  each->samples);
    finish_tree(&builder);
}

char *call_describe_location(const struct call *call)
{
    const double share = (double)call->place_ns / (double)MAX(call->total.sum_ns, 1);
    const char *const location = call->place ? call->place : "";
    return *location && share < 0.9 ? xprintf("%s (%.0f%%)", location, 100 * share)
                                    : xstrcopy(location);
}

char *call_describe_wait(const struct call *call)
{
    const double share = (double)call->wait_ns / (double)MAX(call->total.sum_ns, 1);
    char *const object = call->wait ? wait_describe(call->wait) : NULL;
    /* Any function may wait for a CPU now and then, which says nothing about the function. */
    const bool is_minor = object && share < 0.25 && wait_is_for_cpu(call->wait);
    char *const text = !object || is_minor ? xstrcopy("")
                       : share < 0.9       ? xprintf("on %s (%.0f%%)", object, 100 * share)
                                           : xprintf("on %s", object);
    free(object);
    return text;
}

bool call_is_library_wrapper(const struct call *call)
{
    static const char *const prefixes[] = {"std::", "_M_", "__gnu_cxx::", "__libc_",
                                           "__interceptor_"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (strncmp(call->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    /* Fortran, Cython and many programs use two underscores too, but seldom in a header. */
    return strncmp(call->name, "__", 2) == 0 &&
           (strstr(call->place, ".h:") || strstr(call->place, ".tcc:") ||
            location_is_libc(call->place));
}

void call_tree_free(struct call_tree *tree)
{
    map_free(&tree->calls);
    map_free(&tree->leaves);
    map_free(&tree->lines);
    map_free(&tree->roots);
}

const struct call *call_tree_root(const struct call_tree *tree, const struct path *row_path)
{
    return MAP_FIND(const struct call, &tree->roots, row_path);
}

const struct call *call_next(const struct call *call, const struct call *root)
{
    if (call->first_child)
        return call->first_child;
    while (call != root && !call->next_sibling)
        call = call->parent;
    return call == root ? NULL : call->next_sibling;
}

/* Samples whose task is unknown belong to the nested tasks as much as to the row itself. */
static bool covers_short_tasks(const struct call *root)
{
    for (const struct call *call = call_next(root, root); call; call = call_next(call, root))
        if (strcmp(call->name, STACK_TASK_UNKNOWN) == 0)
            return true;
    return false;
}

static double scale_factor(uint64_t measured_ns, uint64_t sampled_ns, uint64_t max_ns)
{
    return sampled_ns ? (double)MAX(measured_ns, MIN(sampled_ns, max_ns)) / (double)sampled_ns : 0;
}

struct estimate estimate_for(const struct row *row, const struct call *root)
{
    return root ? estimate_from_samples(row, &root->total, covers_short_tasks(root))
                : (struct estimate){.unsampled = totals_split(&row->self)};
}

struct estimate estimate_from_samples(const struct row *row, const struct totals *samples,
                                      bool has_short_tasks)
{
    const struct split own = totals_split(&row->self);
    const uint64_t max_ns = has_short_tasks ? row->total_ns : 0;
    if (!own.is_known) {
        const double both = scale_factor(row->self_ns, samples->sum_ns, max_ns);
        return (struct estimate){both, .blocked = both};
    }
    const struct split sampled = totals_split(samples);
    const uint64_t awake_ns = sampled.cpu_ns + sampled.ready_ns;
    return (struct estimate){scale_factor(own.cpu_ns + own.ready_ns, awake_ns, max_ns),
                             scale_factor(own.blocked_ns, sampled.blocked_ns, 0),
                             {true, awake_ns ? 0 : own.cpu_ns, awake_ns ? 0 : own.ready_ns,
                              sampled.blocked_ns ? 0 : own.blocked_ns}};
}

struct split estimate_split(const struct estimate *estimate, const struct totals *samples)
{
    const struct split split = totals_split(samples);
    return (struct split){split.is_known, (uint64_t)((double)split.cpu_ns * estimate->awake),
                          (uint64_t)((double)split.ready_ns * estimate->awake),
                          (uint64_t)((double)split.blocked_ns * estimate->blocked)};
}
