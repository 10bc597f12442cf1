/*
 * Every program has some function with most of its time beneath it, so that alone is no finding.
 * Its nearest callers must also spend almost nothing elsewhere, whereas in a healthy server each
 * layer has its share. And its time must not be divided evenly among its callees.
 */
#include "model/findings/hot_branch.h"

enum { NEAR_CALLERS = 4 };

struct branch_stack {
    const struct sampled_stack *stack;
    uint64_t ns;
    VEC(const struct path *) functions; /* the program's own, innermost first */
};

typedef VEC(struct branch_stack) branch_stacks;

struct branch_part {
    const char *name; /* null for the time that ends above this depth */
    uint64_t ns;
};

/* Counted from the outermost. Null if the stack is not that deep. */
static const struct path *function_at(const struct branch_stack *each, size_t depth)
{
    const size_t count = each->functions.count;
    return depth < count ? each->functions.items[count - 1 - depth] : NULL;
}

static const char *name_at(const struct branch_stack *each, size_t depth)
{
    return function_at(each, depth) ? function_at(each, depth)->key.name : NULL;
}

/* Gives the largest part at a depth, and the size of the third largest. */
static struct branch_part largest_part(const branch_stacks *stacks, size_t depth,
                                       uint64_t *third_ns)
{
    struct map sums = {0};
    VEC(struct branch_part) list = {0};
    VEC_EACH (each, stacks) {
        const char *const name = name_at(each, depth);
        struct branch_part *const part = MAP_GET(struct branch_part, &sums, name);
        *part = (struct branch_part){name, part->ns + each->ns};
    }
    MAP_EACH (const struct branch_part, part, &sums)
        vec_push(&list, *part);
    vec_sort_by(part, &list, DESCENDING(part->ns));
    const struct branch_part largest = list.count ? list.items[0] : (struct branch_part){0};
    *third_ns = list.count > 2 ? list.items[2].ns : 0;
    vec_free(&list);
    map_free(&sums);
    return largest;
}

static void keep_part(branch_stacks *stacks, size_t depth, const char *name)
{
    size_t kept = 0;
    VEC_EACH (each, stacks) {
        if (name_at(each, depth) == name)
            stacks->items[kept++] = *each;
        else
            vec_free(&each->functions);
    }
    stacks->count = kept;
}

hot_spots hot_branch_find(const struct rule_subject *subject, stack_selector *select,
                          const void *context, uint64_t min_ns)
{
    branch_stacks stacks = {0};
    VEC_EACH (stack, &subject->stacks) {
        struct branch_stack each = {stack, .ns = select(stack, context)};
        if (!each.ns)
            continue;
        for (const struct path *at = stack_site(stack->path).function; at; at = stack_caller(at))
            vec_push(&each.functions, at);
        vec_push(&stacks, each);
    }

    VEC(uint64_t) trunk_ns = {0}; /* by depth */
    struct branch_part part;
    uint64_t third_ns;
    /* A callee with nearly all of its caller's time is more precise, even if just below min_ns. */
    uint64_t needed_ns = min_ns;
    while ((part = largest_part(&stacks, trunk_ns.count, &third_ns)).name && part.ns > needed_ns) {
        if (part.ns > min_ns)
            needed_ns = MIN(min_ns, part.ns / 10 * 9);
        keep_part(&stacks, trunk_ns.count, part.name);
        vec_push(&trunk_ns, part.ns);
    }

    hot_spots spots = {0};
    const bool stands_out = trunk_ns.count > NEAR_CALLERS && part.ns >= 2 * third_ns &&
                            *vec_last(&trunk_ns) >= vec_last(&trunk_ns)[-NEAR_CALLERS] / 20 * 17;
    if (stands_out)
        vec_push(&spots, (struct hot_spot){0});
    VEC_EACH (each, &stacks) {
        if (stands_out)
            hot_spot_add(spots.items, each->stack,
                         (struct site){.function = function_at(each, trunk_ns.count - 1)},
                         each->ns);
        vec_free(&each->functions);
    }
    vec_free(&stacks);
    vec_free(&trunk_ns);
    return spots;
}
