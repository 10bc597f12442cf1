#include "collector/core/task_stack.h"

#include <string.h>

#include "collector/base/allocator.h"
#include "collector/base/stamp.h"
#include "collector/core/id_cache.h"
#include "collector/core/name_table.h"
#include "collector/core/path_node.h"
#include "collector/core/path_tree.h"

/*
 * A task that outlives the one around it keeps its path. If two tasks keep overtaking each other,
 * the path grows for ever, so it starts again at the root once this many of its ancestors have
 * ended.
 */
enum { MAX_ENDED_ANCESTORS = 8, GROWTH = 4 };

/* The domain of the base level. No call has this domain, so no end can close the base. */
static const struct interned_name base_domain;

static size_t capacity_of(const struct task_stack *stack)
{
    return (size_t)(stack->last - stack->levels);
}

static void copy_details(struct seg_details *to, const struct seg_details *from)
{
    seg_measures_set(&to->measures, &from->measures);
    seg_store(to->metadata, seg_own(from->metadata));
}

static void move_to(struct task_stack *stack, struct stack_entry *levels, size_t capacity,
                    struct seg_open *shown, seg_offset offset)
{
    struct seg_details *const details = (void *)(shown + capacity);
    for (size_t depth = 1; depth <= capacity; depth++) {
        const struct seg_open *const old = levels[depth].shown;
        levels[depth].shown = &shown[depth - 1];
        if (!old)
            continue;
        copy_details(&details[depth - 1], &stack->details[depth - 1]);
        links_write(&shown[depth - 1].links, links_read(&old->links));
        stack_show(&levels[depth], seg_own(old->start), seg_own(old->what));
    }
    stack->details = details;
    stack->top = levels + (stack->top - stack->levels);
    stack->levels = levels;
    stack->last = levels + capacity;
    seg_store(stack->list.entries, shown);
    seg_store(stack->list.count, (uint32_t)capacity);
    seg_store(*stack->published, offset | (seg_offset)__builtin_ctzll(capacity));
}

void stack_start(struct task_stack *stack, _Atomic seg_offset *published,
                 struct stack_shared_reserve *shared, seg_offset offset)
{
    stack->published = published;
    stack->top = stack->levels = stack->first;
    stack->first[0] = (struct stack_entry){.context = &tree_root, .domain = &base_domain};
    move_to(stack, stack->first, STACK_FIRST_LEVELS, shared->shown, offset);
    stack->list.is_stack = true;
    open_lists_add(&stack->list);
}

bool stack_make_room(struct task_stack *stack, enum warning *cause)
{
    if (stack->top < stack->last)
        return true;
    *cause = WARNING_DEPTH_LIMIT;
    if (capacity_of(stack) >= LIMIT_DEPTH)
        return false;

    *cause = WARNING_MEMORY_LIMIT;
    const size_t capacity = capacity_of(stack) * GROWTH;
    seg_offset offset = 0;
    struct seg_open *const shown =
        memory_shared(capacity * (sizeof *shown + sizeof(struct seg_details)), NEED_VITAL, &offset);
    struct stack_entry *const levels =
        shown ? memory_private((STACK_SPARE_LEVELS + capacity) * sizeof *levels, NEED_VITAL) : NULL;
    if (!levels)
        return false;
    memcpy(levels, stack->levels, (1 + capacity_of(stack)) * sizeof *levels);
    move_to(stack, levels, capacity, shown, offset);
    return true;
}

static const struct path_node *bounded_context(const struct task_stack *stack,
                                               const struct stack_entry *level,
                                               const struct path_node *context)
{
    return context->depth > level - stack->levels + MAX_ENDED_ANCESTORS ? &tree_root : context;
}

const struct path_node *stack_context(const struct task_stack *stack, uint32_t clock)
{
    if (clock == 0)
        return stack->top->context;
    for (const struct stack_entry *level = stack->top; level > stack->levels; level--)
        if (level->node && level->node->key.clock == clock)
            return bounded_context(stack, level, level->node);
    return &tree_root;
}

struct parent stack_find_parent(const struct task_stack *stack, uint64_t id)
{
    if (!id)
        return (struct parent){0};
    if (!seg_own(collector->header->has_links))
        seg_store(collector->header->has_links, 1);

    struct id_cache *const cache = ids_get_cache();
    struct parent found = cache ? ids_find(cache, id) : (struct parent){0};
    for (const struct stack_entry *level = stack->top; !found.node && level > stack->levels;
         level--)
        if (level->id == id)
            found =
                (struct parent){level->node, trace_id_for_children(level->start, level->node->what,
                                                                   level->links.trace_id)};
    return found;
}

void stack_push(struct task_stack *stack, struct path_node *node,
                const struct interned_name *domain, uint64_t id, struct span_links links,
                struct stamp start)
{
    struct stack_entry *const level = ++stack->top;
    level->node = node;
    level->repeat_parent = NULL;
    level->context = node->key.clock ? level[-1].context : node;
    level->domain = domain;
    stack_set_links(level, id, links);
    level->flags |= (start.source >= STAMP_GIVEN ? LEVEL_GIVEN : 0U) |
                    (start.source == STAMP_BAD ? LEVEL_BAD_CLOCK : 0U);
    level->start = stamp_on(start, node->key.clock);
    stack_show(level, level->start, node->what);
}

void stack_add_measure(struct task_stack *stack, struct stack_entry *level, enum measure measure,
                       uint64_t amount)
{
    struct seg_measures *const measures = &stack_details(stack, level)->measures;
    if (!(level->flags & LEVEL_HAS_MEASURES)) {
        seg_measures_set(measures, &(struct seg_measures){0});
        level->flags |= LEVEL_HAS_MEASURES;
        stack_show_detail(level, SEG_OPEN_HAS_MEASURES);
    }
    seg_measures_add(measures, measure, amount);
}

void stack_charge(struct task_stack *stack, enum measure measure, uint64_t amount)
{
    /* From the outermost, so that a reader never sees a task wait longer than the one around it. */
    for (struct stack_entry *level = stack->levels + 1; amount && level <= stack->top; level++)
        if (level->node && !level->node->key.clock)
            stack_add_measure(stack, level, measure, amount);
}

void stack_remove(struct task_stack *stack, struct stack_entry *level)
{
    for (; level < stack->top; level++) {
        const struct stack_entry removed = level[0];
        const struct seg_open *const above = level[1].shown;

        level[0] = level[1];
        level[1].tags = removed.tags;
        level->shown = removed.shown;
        level->repeat_parent = NULL;
        const bool is_ordinary = level->node && !level->node->key.clock;
        level->context =
            is_ordinary ? bounded_context(stack, level, level->node) : level[-1].context;
        copy_details(stack_details(stack, level), stack_details(stack, level + 1));
        links_write(&level->shown->links, level->links);
        stack_show(level, seg_own(above->start), seg_own(above->what));
    }
    level->repeat_parent = NULL;
    stack_pop(stack, level);
}

static void abandon_in(const struct path_node *node, const struct task_stack *stack,
                       const struct stack_entry *level, uint64_t age)
{
    struct seg_node *const shared = node->shared;
    seg_store(shared->abandoned_total, add_saturating(seg_own(shared->abandoned_total), age));
    if (level->flags & LEVEL_HAS_MEASURES)
        seg_measures_add_all(&shared->abandoned_measures, &stack_details(stack, level)->measures);
    seg_increment(&shared->abandoned_count);
}

void stack_abandon(struct task_stack *stack, uint64_t end_ticks)
{
    /* Keeps the next thread off the fast path until tree_node has handed each node over to it. */
    for (struct stack_entry *level = stack->levels; level <= stack->last; level++)
        level->repeat_parent = NULL;

    while (stack->top > stack->levels) {
        struct stack_entry *const level = stack->top;
        stack_pop(stack, level);
        if (!level->node)
            continue;

        const struct stamp end = {.value = end_ticks, .source = STAMP_READ};
        const int64_t passed = (int64_t)(stamp_on(end, level->node->key.clock) - level->start);
        const uint64_t age = passed > 0 ? (uint64_t)passed : 0;
        abandon_in(level->node, stack, level, age);
        const struct task_tags *const tags = level->flags & LEVEL_HAS_METADATA ? level->tags : NULL;
        for (unsigned i = 0; tags && i < tags->count; i++)
            if (tags->all[i].group)
                abandon_in(tags->all[i].group, stack, level, age);
    }
}

uint64_t stack_inherit(struct task_stack *stack, const struct task_stack *in_parent)
{
    for (const struct stack_entry *old = in_parent->levels + 1; old <= in_parent->top; old++) {
        enum warning cause;
        if (!stack_make_room(stack, &cause))
            return (uint64_t)(in_parent->top - old) + 1;
        stack_push_uncounted(stack, old->domain);
    }
    return 0;
}
