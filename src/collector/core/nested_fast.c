#include "collector/core/nested_fast.h"

#include "collector/core/fibers.h"

NEVER_INLINE void nested_begin_slowly(struct interned_name *domain, struct interned_name *name,
                                      uint64_t id, uint64_t parent_id)
{
    nested_begin(&(struct task_begin){domain, name, id, parent_id, NULL}, STAMP_NOW);
}

/* The slow half of the wait accounting for a begin. Returns the task's start. */
static NEVER_INLINE uint64_t account_waits(struct thread_slot *slot, uint64_t now)
{
    const uint64_t start = waits_at_begin(&slot->waits, &slot->stack, now);
    fibers_note_begin(slot->stack.top + 1, start);
    return start;
}

NEVER_INLINE void fast_account_and_start(struct local_state *local, uint64_t now)
{
    struct thread_slot *const slot = local->slot;
    fast_push(&slot->stack, slot->stack.top + 1, account_waits(slot, now));
    fast_leave(local);
}

NEVER_INLINE void fast_start_monotonic(struct local_state *local)
{
    fast_start_at(local, local->slot, local->slot->stack.top + 1, ticks_monotonic());
}

/*
 * Puts the task's node in the entry above the top. For `attributes_hash`, see tree_attributes_hash.
 * Programs repeat sequences of tasks, so the node that came next last time is tried before the hash
 * table.
 */
static ALWAYS_INLINE bool fill_entry(struct thread_slot *slot, struct stack_entry *entry,
                                     const struct interned_name *domain,
                                     const struct interned_name *name, uint64_t attributes_hash)
{
    if (unlikely(entry > slot->stack.last))
        return false;
    const struct path_node *const parent = entry[-1].context;
    struct path_node *const before = entry->node, *node = before ? before->successor : NULL;
    if (unlikely(!node ||
                 !tree_matches(&slot->tree, node, parent, domain, name, attributes_hash))) {
        node = tree_find(&slot->tree, parent, domain, name, attributes_hash);
        if (unlikely(!node))
            return false;
        if (before)
            before->successor = node;
    }
    entry->node = node;
    entry->context = node;
    entry->domain = domain;
    entry->repeat_name = name;
    return true;
}

void fast_look_up_and_begin(struct interned_name *domain, struct interned_name *name)
{
    struct local_state *const local = local_get_static();
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const top = slot->stack.top, *const entry = top + 1;
    if (likely(fill_entry(slot, entry, domain, name, 0))) {
        stack_set_links(entry, 0, ids_make_links(0, 0, 0, top->links));
        entry->repeat_parent = top->links.trace_id ? NULL : top->context;
        fast_start(local, slot, entry);
    } else {
        fast_leave(local);
        nested_begin_slowly(domain, name, 0, 0);
    }
}

/* Pushes an entry that is filled in, after the wait accounting. */
static ALWAYS_INLINE void push_at(struct thread_slot *slot, struct stack_entry *entry,
                                  uint64_t start)
{
    if (unlikely(!waits_try_fast(&slot->waits, start)))
        start = account_waits(slot, start);
    fast_push(&slot->stack, entry, start);
}

NEVER_INLINE void fast_look_up_with_ids(struct interned_name *domain, struct interned_name *name,
                                        uint64_t id, uint64_t parent_id)
{
    /*
     * The clock is read first so that it need not wait for the look-ups, which the task pays for.
     */
    const uint64_t start = ticks_now();
    struct local_state *const local = local_get_static();
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const top = slot->stack.top, *const entry = top + 1;
    struct id_cache *const cache = seg_load(collector_state->ids);
    struct parent_task id_parent = {0};
    uint64_t attributes_hash = 0;
    if (parent_id && cache) {
        id_parent = ids_find(cache, parent_id);
        if (unlikely(!id_parent.node || !seg_load_relaxed(collector_state->header->has_links)))
            id_parent = stack_find_parent(&slot->stack, parent_id);
        attributes_hash = tree_attributes_hash(
            &(struct node_key){.link = tree_link(top->context, id_parent.node)});
    }
    if (unlikely(!cache || !fill_entry(slot, entry, domain, name, attributes_hash))) {
        fast_leave(local);
        nested_begin_slowly(domain, name, id, parent_id);
        return;
    }
    const struct span_links links = ids_make_links(id, parent_id, id_parent.trace_id, top->links);
    stack_set_links(entry, id, links);
    const bool can_repeat = parent_id ? !id && id_parent.trace_id : !links.trace_id;
    entry->repeat_parent = can_repeat ? top->context : NULL;
    entry->repeat_link = parent_checksum(id_parent);
    push_at(slot, entry, start);
    if (id)
        ids_remember(cache, id, entry->node, entry->start, links.trace_id);
    fast_leave(local);
}

/* The children of one request often follow each other, and can then reuse the entry whole. */
void fast_begin_with_parent(struct interned_name *domain, struct interned_name *name,
                            uint64_t parent_id, struct local_state *local)
{
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const top = slot->stack.top, *const entry = top + 1;
    /* The cache is null here only in the child of a signal handler that has just forked. */
    const struct id_cache *const cache = seg_load(collector_state->ids);
    if (likely(cache && fast_is_repeat(top, domain, name) && entry->links.ids == parent_id >> 32 &&
               ids_are_unchanged(cache, parent_id, entry->repeat_link))) {
        entry->flags = ENTRY_HAS_LINKS;
        fast_start(local, slot, entry);
    } else {
        fast_look_up_with_ids(domain, name, 0, parent_id);
    }
}

void fast_begin_with_id(struct interned_name *domain, struct interned_name *name, uint64_t id,
                        struct local_state *local)
{
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const top = slot->stack.top, *const entry = top + 1;
    struct id_cache *const cache = seg_load(collector_state->ids);
    if (unlikely(!cache || !fast_is_repeat(top, domain, name) || !entry->id ||
                 top->links.trace_id || !ticks_are_tsc())) {
        fast_look_up_with_ids(domain, name, id, 0);
        return;
    }
    const uint64_t start = tsc_read();
    stack_set_links(entry, id, ids_make_links(id, 0, 0, (struct span_links){0}));
    push_at(slot, entry, start);
    ids_remember(cache, id, entry->node, entry->start, 0);
    fast_leave(local);
}

NEVER_INLINE void fast_end_at(struct local_state *local, uint64_t now)
{
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const entry = slot->stack.top;
    bool is_done = false;
    if (!(entry->flags & ENTRY_START_GIVEN)) {
        struct fast_record record;
        fibers_check_end(&slot->stack);
        now = waits_at_end(&slot->waits, &slot->stack, now);
        is_done = fast_record_find_bucket(&record, entry->node) &&
                  fast_try_record(slot, entry, &record, entry->flags, now);
    }
    fast_leave(local);
    if (!is_done)
        nested_end(entry->domain, stamp_at(now));
}

NEVER_INLINE void fast_end_monotonic(struct local_state *local)
{
    fast_end_at(local, ticks_monotonic());
}

void fast_end_with_flags(struct local_state *local, struct thread_slot *slot,
                         struct stack_entry *entry)
{
    if (entry->flags == ENTRY_HAS_LINKS)
        fast_end(local, slot, entry, ENTRY_HAS_LINKS);
    else if (entry->flags == ENTRY_HAS_METADATA)
        fast_end(local, slot, entry, ENTRY_HAS_METADATA);
    else
        fast_end_at(local, tsc_read());
}
