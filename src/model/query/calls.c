#include "model/query/calls.h"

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

struct grower {
    struct call_tree *tree;
    const struct table *table;
    enum call_order order;
    VEC(const struct path *) functions; /* of one stack, innermost first */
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

static void add_stack(void *context, const struct contribution *stack)
{
    struct grower *const grower = context;
    const struct path *const task = stack->path->task;
    const struct path *const row_path = task ? table_row_path(grower->table, task) : NULL;
    grower->functions.count = 0;
    for (const struct path *path = stack->path; path != task; path = path->key.parent)
        vec_push(&grower->functions, path);

    struct call *call = MAP_GET(struct call, &grower->tree->roots, row_path);
    totals_add(&call->total, &stack->totals);
    for (size_t i = 0, count = grower->functions.count; i < count; i++) {
        const struct path *const function =
            grower->functions.items[grower->order == CALLS_TOP_DOWN ? count - 1 - i : i];
        call = child_of(grower->tree, call, function->key.name);
        totals_add(&call->total, &stack->totals);
        if (function == stack->path)
            totals_add(&call->self, &stack->totals);
        if (stack->totals.sum_ns > call->place_ns) {
            call->place = function->key.domain;
            call->place_ns = stack->totals.sum_ns;
        }
    }
}

static int smallest_first(const void *left, const void *right)
{
    const struct call *const a = *(struct call *const *)left, *const b =
                                                                  *(struct call *const *)right;
    const int order = COMPARE(a->total.sum_ns, b->total.sum_ns);
    return order ? order : strcmp(b->name, a->name);
}

void call_tree_build(struct call_tree *tree, const struct window *window, const struct scope *scope,
                     const struct table *table, enum call_order order)
{
    struct grower grower = {tree, table, .order = order};
    *tree = (struct call_tree){0};
    calls_visit_stacks(window, scope, add_stack, &grower);
    vec_free(&grower.functions);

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
