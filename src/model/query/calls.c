#include "model/query/calls.h"

#include "model/data/pseudo.h"

struct stack_filter {
    stack_visitor *visit;
    void *context;
};

static void pass_if_stack(void *context, const struct contribution *contribution)
{
    const struct stack_filter *const filter = context;
    if (contribution->path->key.kind == KIND_FUNCTION && contribution->totals.sum_ns)
        filter->visit(filter->context, contribution);
}

void calls_visit_stacks(const struct window *window, const struct scope *scope,
                        stack_visitor *visit, void *context)
{
    if (calls_are_sampled(window->session))
        visit_contributions(window, scope, VISIT_FACETS, pass_if_stack,
                            &(struct stack_filter){visit, context});
}

bool calls_are_sampled(const struct session *session)
{
    return session->catalog.has_kind[KIND_FUNCTION];
}

typedef VEC(const struct path *) function_list;

struct call_tree_builder {
    struct call_tree *tree;
    const struct table *table;
    enum call_order order;
    bool gathers_idle;
    function_list functions; /* of one stack, innermost first */
    struct map places;       /* the time at each place of each call */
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

/* The inner functions of libc differ by version, and would stand before the program's own. */
static void drop_libc_internals(function_list *functions)
{
    const size_t first = pseudo_is_holder(functions->items[0]->key.name);
    size_t end = first;
    while (end < functions->count && place_is_libc(functions->items[end]->key.domain) &&
           strcmp(functions->items[end]->key.name, STACK_SIGNAL) != 0)
        end++;
    if (end > first)
        vec_remove(functions, first, end - 1 - first);
}

/* A stripped runtime is known by its module, and one with debug information by its names. */
static bool is_in_pool_runtime(const struct path *function)
{
    static const char *const prefixes[] = {"libomp", "libiomp", "libgomp", "libtbb",
                                           "__kmp",  "kmp_",    "gomp_",   "tbb::detail::r1::"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (strncmp(function->key.domain, prefixes[i], strlen(prefixes[i])) == 0 ||
            strncmp(function->key.name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* A worker of OpenMP or oneTBB that runs none of the program's code is waiting for work. */
static bool is_idle_worker(const function_list *functions)
{
    bool is_worker = false;
    VEC_EACH (function, functions) {
        if (is_in_pool_runtime(*function))
            is_worker = true;
        else if (!place_is_libc((*function)->key.domain) && !is_pseudo_function(*function))
            return false;
    }
    return is_worker;
}

static void add_place(struct call_tree_builder *builder, struct call *call, const char *place,
                      uint64_t ns)
{
    const void *const key[] = {call, place};
    uint64_t *const sum_ns = MAP_GET(uint64_t, &builder->places, key);
    *sum_ns = amount_add(*sum_ns, ns);
    if (*sum_ns > call->place_ns) {
        call->place = place;
        call->place_ns = *sum_ns;
    }
}

static void add_stack(void *context, const struct contribution *stack)
{
    struct call_tree_builder *const builder = context;
    function_list *const functions = &builder->functions;
    const bool goes_up = builder->order == CALLS_BOTTOM_UP;
    const struct path *const task = stack->path->task;
    const struct path *const row_path = task ? table_row_path(builder->table, task) : NULL;
    functions->count = 0;
    for (const struct path *path = stack->path; path != task; path = path->key.parent)
        vec_push(functions, path);
    if (goes_up)
        drop_libc_internals(functions);

    struct call *call = MAP_GET(struct call, &builder->tree->roots, row_path);
    totals_add(&call->total, &stack->totals);
    if (builder->gathers_idle && is_idle_worker(functions)) {
        call = child_of(builder->tree, call, CALLS_IDLE);
        totals_add(&call->total, &stack->totals);
        call->place = "";
    }
    for (size_t i = 0; i < functions->count; i++) {
        const size_t at = goes_up ? i : functions->count - 1 - i;
        call = child_of(builder->tree, call, functions->items[at]->key.name);
        totals_add(&call->total, &stack->totals);
        if (at == 0)
            totals_add(&call->self, &stack->totals);
        add_place(builder, call, functions->items[at]->key.domain, stack->totals.sum_ns);
    }
}

static int smallest_first(const void *left, const void *right)
{
    const struct call *const a = *(struct call *const *)left, *const b =
                                                                  *(struct call *const *)right;
    const int order = COMPARE(a->total.sum_ns, b->total.sum_ns);
    return order ? order : strcmp(b->name, a->name);
}

static void grow(struct call_tree_builder builder, const struct window *window,
                 const struct scope *scope)
{
    struct call_tree *const tree = builder.tree;
    *tree = (struct call_tree){0};
    calls_visit_stacks(window, scope, add_stack, &builder);
    vec_free(&builder.functions);
    map_free(&builder.places);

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
                     const struct table *table, enum call_order order)
{
    grow((struct call_tree_builder){tree, table, .order = order}, window, scope);
}

void call_tree_build_gathering_idle(struct call_tree *tree, const struct window *window,
                                    const struct scope *scope, const struct table *table,
                                    enum call_order order)
{
    grow((struct call_tree_builder){tree, table, order, .gathers_idle = true}, window, scope);
}

char *call_describe_place(const struct call *call)
{
    const double share = (double)call->place_ns / (double)MAX(call->total.sum_ns, 1);
    const char *const place = call->place ? call->place : "";
    return *place && share < 0.9 ? xprintf("%s (%.0f%%)", place, 100 * share) : xstrcopy(place);
}

bool call_is_library_wrapper(const struct call *call)
{
    static const char *const prefixes[] = {"std::", "_M_", "__gnu_cxx::", "__libc_"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (strncmp(call->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    /* Fortran, Cython and many programs use two underscores too, but seldom in a header. */
    return strncmp(call->name, "__", 2) == 0 &&
           (strstr(call->place, ".h:") || strstr(call->place, ".tcc:") ||
            place_is_libc(call->place));
}

void call_tree_free(struct call_tree *tree)
{
    map_free(&tree->calls);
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
