#include "collector/core/task_stack.h"

#include <string.h>

/*
 * A task that outlives the one around it keeps its path. If two tasks keep overtaking each other,
 * the path grows for ever, so it starts again at the root once this many of its ancestors have
 * ended.
 */
enum { MAX_ENDED_ANCESTORS = 8, GROWTH = 4 };

/* The domain of the base entry. No call has this domain, so no end can close the base. */
static const struct interned_name base_domain;

static size_t capacity_of(const struct task_stack *stack)
{
    return (size_t)(stack->last - stack->entries);
}

static void copy_details(struct seg_details *to, const struct seg_details *from)
{
    seg_measures_set(&to->measures, &from->measures);
    seg_store(to->metadata, seg_load_relaxed(from->metadata));
}

static void move_to(struct task_stack *stack, struct stack_entry *entries, size_t capacity,
                    struct seg_open *published, seg_offset offset)
{
    struct seg_details *const details = (void *)(published + capacity);
    for (size_t depth = 1; depth <= capacity; depth++) {
        const struct seg_open *const old = entries[depth].published;
        entries[depth].published = &published[depth - 1];
        if (!old)
            continue;
        copy_details(&details[depth - 1], &stack->details[depth - 1]);
        links_write(&published[depth - 1].links, links_read(&old->links));
        stack_publish(&entries[depth], seg_load_relaxed(old->start), seg_load_relaxed(old->what));
    }
    stack->details = details;
    stack->top = entries + (stack->top - stack->entries);
    stack->entries = entries;
    stack->last = entries + capacity;
    seg_store(stack->list.entries, published);
    seg_store(stack->list.count, (uint32_t)capacity);
    seg_store(*stack->published_offset, offset | (seg_offset)__builtin_ctzll(capacity));
}

void stack_start(struct task_stack *stack, _Atomic seg_offset *published_offset,
                 struct stack_shared_reserve *shared, seg_offset offset)
{
    stack->published_offset = published_offset;
    stack->top = stack->entries = stack->first;
    stack->first[0] = (struct stack_entry){.context = &tree_root, .domain = &base_domain};
    move_to(stack, stack->first, STACK_FIRST_ENTRIES, shared->published, offset);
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
    struct seg_open *const published = memory_shared(
        capacity * (sizeof *published + sizeof(struct seg_details)), NEED_VITAL, &offset);
    struct stack_entry *const entries =
        published ? memory_private((STACK_SPARE_ENTRIES + capacity) * sizeof *entries, NEED_VITAL)
                  : NULL;
    if (!entries)
        return false;
    memcpy(entries, stack->entries, (1 + capacity_of(stack)) * sizeof *entries);
    move_to(stack, entries, capacity, published, offset);
    return true;
}

static const struct path_node *bounded_context(const struct task_stack *stack,
                                               const struct stack_entry *entry,
                                               const struct path_node *context)
{
    return context->depth > entry - stack->entries + MAX_ENDED_ANCESTORS ? &tree_root : context;
}

const struct path_node *stack_context(const struct task_stack *stack, uint32_t clock)
{
    if (clock == 0)
        return stack->top->context;
    for (const struct stack_entry *entry = stack->top; entry > stack->entries; entry--)
        if (entry->node && entry->node->key.clock == clock)
            return bounded_context(stack, entry, entry->node);
    return &tree_root;
}

struct parent_task stack_find_parent(const struct task_stack *stack, uint64_t id)
{
    if (!id)
        return (struct parent_task){0};
    if (!seg_load_relaxed(collector->header->has_links))
        seg_store(collector->header->has_links, 1);

    struct id_cache *const cache = ids_get_cache();
    struct parent_task found = cache ? ids_find(cache, id) : (struct parent_task){0};
    for (const struct stack_entry *entry = stack->top; !found.node && entry > stack->entries;
         entry--)
        if (entry->id == id)
            found = (struct parent_task){
                entry->node,
                trace_id_for_children(entry->start, entry->node->what, entry->links.trace_id)};
    return found;
}

void stack_push(struct task_stack *stack, struct path_node *node,
                const struct interned_name *domain, uint64_t id, struct span_links links,
                struct stamp start)
{
    struct stack_entry *const entry = ++stack->top;
    entry->node = node;
    entry->repeat_parent = NULL;
    entry->context = node->key.clock ? entry[-1].context : node;
    entry->domain = domain;
    stack_set_links(entry, id, links);
    entry->flags |= (start.source >= STAMP_GIVEN ? ENTRY_GIVEN : 0U) |
                    (start.source == STAMP_BAD ? ENTRY_BAD_CLOCK : 0U);
    entry->start = stamp_on(start, node->key.clock);
    stack_publish(entry, entry->start, node->what);
}

void stack_add_measure(struct task_stack *stack, struct stack_entry *entry, enum measure measure,
                       uint64_t amount)
{
    struct seg_measures *const measures = &stack_details(stack, entry)->measures;
    if (!(entry->flags & ENTRY_HAS_MEASURES)) {
        seg_measures_set(measures, &(struct seg_measures){0});
        entry->flags |= ENTRY_HAS_MEASURES;
        stack_publish_flag(entry, SEG_OPEN_HAS_MEASURES);
    }
    seg_measures_add(measures, measure, amount);
}

void stack_charge(struct task_stack *stack, enum measure measure, uint64_t amount)
{
    /* From the outermost, so that a reader never sees a task wait longer than the one around it. */
    for (struct stack_entry *entry = stack->entries + 1; amount && entry <= stack->top; entry++)
        if (entry_counts_in_ticks(entry))
            stack_add_measure(stack, entry, measure, amount);
}

void stack_remove(struct task_stack *stack, struct stack_entry *entry)
{
    for (; entry < stack->top; entry++) {
        const struct stack_entry removed = entry[0];
        const struct seg_open *const above = entry[1].published;

        entry[0] = entry[1];
        entry[1].tags = removed.tags;
        entry->published = removed.published;
        entry->repeat_parent = NULL;
        entry->context = entry_counts_in_ticks(entry) ? bounded_context(stack, entry, entry->node)
                                                      : entry[-1].context;
        copy_details(stack_details(stack, entry), stack_details(stack, entry + 1));
        links_write(&entry->published->links, entry->links);
        stack_publish(entry, seg_load_relaxed(above->start), seg_load_relaxed(above->what));
    }
    entry->repeat_parent = NULL;
    stack_pop(stack, entry);
}

static void abandon_in(const struct path_node *node, const struct task_stack *stack,
                       const struct stack_entry *entry, uint64_t age)
{
    struct seg_node *const shared = node->shared;
    seg_store(shared->abandoned_total,
              add_saturating(seg_load_relaxed(shared->abandoned_total), age));
    if (entry->flags & ENTRY_HAS_MEASURES)
        seg_measures_add_all(&shared->abandoned_measures, &stack_details(stack, entry)->measures);
    seg_increment(&shared->abandoned_count);
}

void stack_abandon(struct task_stack *stack, uint64_t end_ticks)
{
    /* Keeps the next thread off the fast path until tree_node has handed each node over to it. */
    for (struct stack_entry *entry = stack->entries; entry <= stack->last; entry++)
        entry->repeat_parent = NULL;

    while (stack->top > stack->entries) {
        struct stack_entry *const entry = stack->top;
        stack_pop(stack, entry);
        if (!entry->node)
            continue;

        const int64_t passed =
            (int64_t)(stamp_on(stamp_at(end_ticks), entry->node->key.clock) - entry->start);
        const uint64_t age = passed > 0 ? (uint64_t)passed : 0;
        abandon_in(entry->node, stack, entry, age);
        const struct task_tags *const tags = entry->flags & ENTRY_HAS_METADATA ? entry->tags : NULL;
        for (unsigned i = 0; tags && i < tags->count; i++)
            if (tags->all[i].group)
                abandon_in(tags->all[i].group, stack, entry, age);
    }
}

uint64_t stack_inherit(struct task_stack *stack, const struct task_stack *in_parent)
{
    for (const struct stack_entry *old = in_parent->entries + 1; old <= in_parent->top; old++) {
        enum warning cause;
        if (!stack_make_room(stack, &cause))
            return (uint64_t)(in_parent->top - old) + 1;
        stack_push_uncounted(stack, old->domain);
    }
    return 0;
}
