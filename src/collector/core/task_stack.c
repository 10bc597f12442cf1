#include "collector/core/task_stack.h"

#include <string.h>

/*
 * A task that outlives the one around it keeps its path. If tasks keep outliving each other in
 * turn, the path grows for ever, so it starts again at the root once this many of its ancestors
 * have ended.
 */
enum { MAX_ENDED_ANCESTORS = 8 };

enum { FIRST_CAPACITY = 16, GROWTH = 4 };

/* The domain of the base entry. No call has this domain, so no end can close the base. */
static const struct interned_name base_domain;

static void copy_published(struct seg_open *to, struct seg_details *to_details,
                           const struct task_stack *stack, const struct stack_entry *from)
{
    seg_measures_set(&to_details->measures, &stack_details(stack, from)->measures);
    seg_store(to_details->metadata, seg_load_relaxed(stack_details(stack, from)->metadata));
    links_write(&to->links, links_read(&from->published->links));
    seg_store(to->start, seg_load_relaxed(from->published->start));
    seg_store(to->what, seg_load_relaxed(from->published->what));
}

static bool grow(struct task_stack *stack, size_t capacity)
{
    seg_offset offset = 0;
    struct seg_open *const published = memory_shared(
        capacity * (sizeof *published + sizeof(struct seg_details)), PRIORITY_ESSENTIAL, &offset);
    /* Two entries hold no task: the base, and one past the last, which the fast path may read. */
    struct stack_entry *const entries =
        published ? memory_private((capacity + 2) * sizeof *entries, PRIORITY_ESSENTIAL) : NULL;
    if (!entries)
        return false;

    const size_t depth = stack->list.count;
    struct seg_details *const details = (void *)(published + capacity);
    entries[0] = (struct stack_entry){.context = &tree_root, .domain = &base_domain};
    for (size_t i = 0; i < capacity; i++) {
        if (i < depth) {
            entries[i + 1] = stack->entries[i + 1];
            copy_published(&published[i], &details[i], stack, &stack->entries[i + 1]);
        }
        entries[i + 1].published = &published[i];
    }
    stack->details = details;
    stack->entries = entries;
    stack->top = entries + depth;
    stack->last = entries + capacity;
    seg_store(stack->list.entries, published);
    seg_store(stack->list.count, (uint32_t)capacity);
    seg_store(*stack->published_offset, offset | (seg_offset)__builtin_ctzll(capacity));
    return true;
}

bool stack_start(struct task_stack *stack, _Atomic seg_offset *published_offset)
{
    stack->published_offset = published_offset;
    stack->list.is_stack = true;
    if (!grow(stack, FIRST_CAPACITY))
        return false;
    open_lists_add(&stack->list);
    return true;
}

bool stack_make_room(struct task_stack *stack)
{
    return stack->top < stack->last ||
           (stack->list.count < LIMIT_DEPTH && grow(stack, (size_t)stack->list.count * GROWTH));
}

static struct path_node *bounded_context(const struct task_stack *stack,
                                         const struct stack_entry *entry, struct path_node *context)
{
    return context->depth > entry - stack->entries + MAX_ENDED_ANCESTORS ? &tree_root : context;
}

struct path_node *stack_context(const struct task_stack *stack, uint32_t clock)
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
    if (!seg_load_relaxed(collector_state->header->has_links))
        seg_store(collector_state->header->has_links, 1);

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
        copy_published(entry->published, stack_details(stack, entry), stack, entry + 1);
        entry[0] = entry[1];
        entry[1].tags = removed.tags;
        entry->published = removed.published;
        entry->repeat_parent = NULL;
        entry->context = entry_counts_in_ticks(entry) ? bounded_context(stack, entry, entry->node)
                                                      : entry[-1].context;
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
    /* Clear the cached entries, so that the slot's next thread claims its nodes in tree_node. */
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
