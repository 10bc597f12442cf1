/*
 * The general path for nested tasks. It handles every case: new paths, times that the program
 * gives, ends out of order, and full stacks. nested_fast.h takes the common cases first.
 */
#include "collector/core/api.h"
#include "collector/core/fibers.h"
#include "collector/core/loaded_modules.h"
#include "collector/core/thread_slot.h"

/*
 * Whether a time that the program gave keeps the thread's tasks properly nested. The time must not
 * precede the end of a finished task, nor the start of `outer` or a task around it. Nor may it lie
 * in the future inside a task that uses our clock, because that task could end first.
 */
static bool keeps_nesting(struct thread_slot *slot, const struct stack_entry *outer,
                          struct stamp time, uint64_t now)
{
    if (time.clock || time.source == STAMP_BAD || time.value < rings_nested_until(&slot->rings))
        return false;
    for (const struct stack_entry *entry = outer; entry > slot->stack.entries; entry--)
        if (entry_counts_in_ticks(entry) &&
            (time.value < entry->start ||
             (!(entry->flags & ENTRY_START_GIVEN) && time.value > now)))
            return false;
    return true;
}

/* Whether the task, if it ends at `end`, is properly nested among the thread's other tasks. */
static bool ends_nested(struct thread_slot *slot, const struct stack_entry *entry, struct stamp end,
                        uint64_t now)
{
    if (entry != slot->stack.top || entry->flags & ENTRY_UNNESTED || !entry_counts_in_ticks(entry))
        return false;
    if (end.source >= STAMP_GIVEN)
        return end.value >= entry->start && keeps_nesting(slot, entry - 1, end, now);
    return !(entry->flags & ENTRY_START_GIVEN) || keeps_nesting(slot, entry, end, now);
}

static void push_counted(struct thread_slot *slot, const struct task_begin *begin,
                         struct stamp start)
{
    struct task_stack *const stack = &slot->stack;
    struct path_node *const parent = stack_context(stack, start.clock);
    if (parent != &tree_root)
        parent->has_children = true;
    const struct parent_task id_parent = stack_find_parent(stack, begin->parent_id);
    const struct span_links links =
        ids_make_links(begin->id, begin->parent_id, id_parent.trace_id, stack->top->links);
    const struct node_key key = {
        .domain = begin->domain,
        .name = begin->function ? name_of_function(begin->function) : begin->name,
        .link = tree_link(parent, id_parent.node),
        .clock = start.clock,
    };
    struct path_node *const node = tree_node(&slot->tree, parent, &key);
    struct id_cache *const cache = begin->id ? ids_get_cache() : NULL;
    const uint64_t now = start.clock ? 0 : waits_at_begin(&slot->waits, stack, ticks_now());
    if (start.source == STAMP_READ_LATER)
        start = stamp_at(now);

    struct stack_entry *const entry = ++stack->top;
    entry->node = node;
    entry->repeat_parent = NULL;
    entry->context = node->key.clock ? entry[-1].context : node;
    entry->domain = begin->domain;
    stack_set_links(entry, begin->id, links);
    entry->flags |= (start.source >= STAMP_GIVEN ? ENTRY_START_GIVEN : 0U) |
                    (start.source == STAMP_BAD ? ENTRY_BAD_CLOCK : 0U);
    entry->start = stamp_on(start, node->key.clock);
    stack_publish(entry, entry->start, node->what);
    fibers_note_begin(entry, entry->start);
    if (cache)
        ids_remember(cache, begin->id, node, entry->start, links.trace_id);
    if (!start.clock)
        waits_add_unmeasured(&slot->waits, stack, entry, start.value, now);
    if (start.source >= STAMP_GIVEN && !keeps_nesting(slot, entry - 1, start, now))
        entry->flags |= ENTRY_UNNESTED;
}

void nested_begin(const struct task_begin *begin, struct stamp start)
{
    struct api_call call;
    if (!call_enter_to_begin(&call, KIND_TASK))
        return;
    struct local_state *const local = call.local;
    struct thread_slot *const slot = call_slot(&call);
    const bool is_counted = call_is_counted(&call, begin->domain);

    if (!slot || local->dropped_depth || !stack_make_room(&slot->stack)) {
        const bool is_too_deep = slot && slot->stack.list.count >= LIMIT_DEPTH;
        const enum warning cause = slot ? WARNING_MEMORY_LIMIT : slot_refusal_cause();
        if (!local->dropped_depth++)
            local->drop_cause = (uint8_t)(is_too_deep ? WARNING_DEPTH_LIMIT : cause);
        local_update_fast_epoch(local);
        if (is_counted)
            collector_drop(KIND_TASK, local->drop_cause);
    } else if (is_counted) {
        push_counted(slot, begin, start);
    } else {
        stack_push_uncounted(&slot->stack, begin->domain);
    }
    call_leave(&call);
}

/* The entry that an end in `domain` closes, or null. Warns of an end that is out of place. */
static struct stack_entry *entry_to_end(const struct api_call *call, struct task_stack *stack,
                                        const struct interned_name *domain, bool may_interleave)
{
    struct stack_entry *entry = stack->top;
    bool skips_open_task = false;
    for (; entry > stack->entries && entry->domain != domain; entry--)
        skips_open_task |= entry->node != NULL;

    if (entry > stack->entries) {
        /* Where this is legal, the mark still tells viewers that self times are estimates. */
        if (skips_open_task && entry->node)
            (may_interleave ? node_mark : node_warn)(entry->node, WARNING_OUT_OF_ORDER_END);
        return entry;
    }
    if (domain->hidden)
        return NULL;
    if (stack->top > stack->entries && !may_interleave) {
        node_warn(stack->top->node, WARNING_DOMAIN_MISMATCH);
        return stack->top;
    }
    if (call_is_counted(call, domain))
        collector_warn(WARNING_UNMATCHED_END);
    return NULL;
}

static void end_entry(struct thread_slot *slot, struct stack_entry *entry, struct stamp end)
{
    /* The task's waits and page faults are brought up to the time of the call. */
    uint64_t now = end.value;
    if (entry_counts_in_ticks(entry) && end.source == STAMP_FROM_CLOCK) {
        now = end.value = waits_at_end(&slot->waits, &slot->stack, end.value);
    } else if (entry_counts_in_ticks(entry)) {
        now = waits_at_end(&slot->waits, &slot->stack, ticks_now());
        waits_add_unmeasured(&slot->waits, &slot->stack, entry, stamp_on(end, 0), now);
    }
    fibers_check_end(&slot->stack);
    if (entry->flags & ENTRY_END_TAKEN && fibers_began_elsewhere(entry))
        node_warn(entry->node, WARNING_INTERLEAVED_TASKS);
    struct seg_measures measures = {0};
    const bool has_measures = entry->flags & ENTRY_HAS_MEASURES;
    if (has_measures)
        seg_measures_set(&measures, &stack_details(&slot->stack, entry)->measures);

    const enum timestamp_source given = entry->flags & ENTRY_BAD_CLOCK ? STAMP_BAD : STAMP_GIVEN;
    const struct task_instance instance = {
        .node = entry->node,
        .start = entry->start,
        .begin_serial = slot->tree.serial,
        .start_source = entry->flags & ENTRY_START_GIVEN ? given : STAMP_FROM_CLOCK,
        .unnested = !ends_nested(slot, entry, end, now),
        .has_metadata = entry->flags & ENTRY_HAS_METADATA,
        .tags = entry->flags & ENTRY_HAS_METADATA
                    ? tags_finish(entry->tags, &slot->tree, entry->node)
                    : NULL,
        .measures = has_measures ? &measures : NULL,
        .links = entry->links,
    };
    if (instance.node)
        record_if_slow(&slot->rings, &instance, end);
    stack_remove(&slot->stack, entry);
    if (instance.node)
        record_instance(&slot->rings, &instance, end);
}

static void end_in_domain(const struct interned_name *domain, struct stamp end, bool may_interleave)
{
    struct api_call call;
    if (!call_enter(&call))
        return;
    if (end.source == STAMP_READ_LATER)
        end = stamp_now();
    struct thread_slot *const slot = call_slot(&call);
    if (call.local->dropped_depth) {
        call.local->dropped_depth--;
        local_update_fast_epoch(call.local);
    } else if (slot) {
        struct stack_entry *const entry = entry_to_end(&call, &slot->stack, domain, may_interleave);
        if (entry)
            end_entry(slot, entry, end);
    }
    call_leave(&call);
}

void nested_end(const struct interned_name *domain, struct stamp end)
{
    end_in_domain(domain, end, false);
}

void nested_end_interleaved(const struct interned_name *domain)
{
    end_in_domain(domain, STAMP_NOW, true);
}
