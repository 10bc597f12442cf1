/*
 * task_begin and task_end on a path that this thread has taken before. No lock, no atomic
 * read-modify-write, and no system call but the few of waits.h. Anything else goes to tasks.c,
 * untouched.
 *
 * Reading the TSC is slow, and work that does not depend on its result runs in its shadow. That is
 * how a task can cost little more than its two readings. Rarer cases are functions of their own, so
 * that the commoner save no registers. Ids are passed on by address, since clang copies a structure
 * that is passed on by value, and does so on entry.
 */
#include "collector/base/collector_state.h"
#include "collector/base/compiler.h"
#include "collector/base/environment.h"
#include "collector/base/local_state.h"
#include "collector/core/api_call.h"
#include "collector/core/fibers.h"
#include "collector/core/function_names.h"
#include "collector/core/id_cache.h"
#include "collector/core/name_table.h"
#include "collector/core/path_node.h"
#include "collector/core/path_tree.h"
#include "collector/core/task_stack.h"
#include "collector/core/thread_slot.h"
#include "collector/core/wait_accounting.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/runtimes/flow_graphs.h"
#include "collector/sources/itt/tasks.h"

bool fast_path_is_usable(void)
{
    return local_offset != 0;
}

/* Opens the level above the top, which is filled in but for its start. */
static ALWAYS_INLINE void show_level(struct task_stack *stack, struct stack_entry *level,
                                     uint64_t start)
{
    stack->top = level;
    level->start = start;
    stack_show(level, start, level->node->what);
}

static NEVER_INLINE uint64_t settle(struct thread_slot *slot, uint64_t now)
{
    const uint64_t start = waits_at_begin(&slot->waits, &slot->stack, now);
    fibers_note_begin(slot->stack.top + 1, start);
    return start;
}

static NEVER_INLINE void settle_and_open_level(struct local_state *local, uint64_t now)
{
    struct thread_slot *const slot = local->slot;
    show_level(&slot->stack, slot->stack.top + 1, settle(slot, now));
    local_set_busy(local, false);
}

static ALWAYS_INLINE void open_level_at(struct local_state *local, struct thread_slot *slot,
                                        struct stack_entry *level, uint64_t now)
{
    if (likely(waits_pass(&slot->waits, now))) {
        show_level(&slot->stack, level, now);
        local_set_busy(local, false);
    } else {
        settle_and_open_level(local, now);
    }
}

static NEVER_INLINE void open_level_monotonic(struct local_state *local, struct thread_slot *slot,
                                              struct stack_entry *level)
{
    open_level_at(local, slot, level, ticks_monotonic());
}

/* Opens the level above the top, and leaves the call. */
static ALWAYS_INLINE void open_level(struct local_state *local, struct thread_slot *slot,
                                     struct stack_entry *level)
{
    if (likely(ticks_are_tsc()))
        open_level_at(local, slot, level, tsc_read());
    else
        open_level_monotonic(local, slot, level);
}

/* Programs repeat sequences of tasks, so this tries what came next last time before the table. */
static ALWAYS_INLINE bool fill_level(struct thread_slot *slot, struct stack_entry *level,
                                     const struct interned_name *domain,
                                     const struct interned_name *name, uint64_t variant)
{
    if (unlikely(level > slot->stack.last))
        return false;
    const struct path_node *const parent = level[-1].context;
    struct path_node *const before = level->node, *node = before ? before->follower : NULL;
    if (unlikely(!node || !tree_is(&slot->tree, node, parent, domain, name, variant))) {
        node = tree_find(&slot->tree, parent, domain, name, variant);
        if (unlikely(!node))
            return false;
        if (before)
            before->follower = node;
    }
    level->node = node;
    level->context = node;
    level->domain = domain;
    return true;
}

/* For a task with neither an id nor a parent id. The caller has set `busy`. */
static NEVER_INLINE void look_up_and_begin(struct local_state *local, const __itt_domain *domain,
                                           const struct interned_name *name,
                                           const __itt_string_handle *handle, const void *function)
{
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const top = slot->stack.top, *const level = top + 1;
    if (likely(fill_level(slot, level, NAME_IN(domain), name, 0))) {
        stack_set_links(level, 0, ids_links(0, 0, 0, top->links));
        level->repeat_name = name;
        level->repeat_parent = top->links.trace_id ? NULL : top->context;
        open_level(local, slot, level);
    } else {
        local_set_busy(local, false);
        tasks_begin(domain, &__itt_null, &__itt_null, handle, function);
    }
}

/* In a loop, the level above the top still holds the task that is beginning again. */
static ALWAYS_INLINE bool is_repeat(const struct stack_entry *top,
                                    const struct interned_name *domain,
                                    const struct interned_name *name)
{
    return top[1].repeat_name == name && top[1].repeat_parent == top->context &&
           top[1].domain == domain;
}

static ALWAYS_INLINE void begin_plain(struct local_state *local, const __itt_domain *domain,
                                      const struct interned_name *known,
                                      const struct interned_name *name,
                                      const __itt_string_handle *handle, const void *function)
{
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const top = slot->stack.top, *const level = top + 1;
    if (likely(is_repeat(top, known, name) && !(top->links.trace_id | level->links.ids)))
        open_level(local, slot, level);
    else
        look_up_and_begin(local, domain, name, handle, function);
}

/* `id` and `parent_id` are hashes. */
static ALWAYS_INLINE bool try_begin_with_ids(struct thread_slot *slot,
                                             const struct interned_name *domain,
                                             const struct interned_name *name, uint64_t id,
                                             uint64_t parent_id, uint64_t start)
{
    struct id_cache *const cache = seg_load(collector->ids);
    if (unlikely(!cache || !name || graphs_use(domain)))
        return false;
    struct stack_entry *const top = slot->stack.top, *const level = top + 1;
    struct parent named = {0};
    uint64_t variant = 0;
    if (parent_id) {
        named = ids_find(cache, parent_id);
        if (unlikely(!named.node || !seg_own(collector->header->has_links)))
            named = stack_find_parent(&slot->stack, parent_id);
        variant = tree_variant(&(struct node_key){.link = tree_link(top->context, named.node)});
    }
    if (unlikely(!fill_level(slot, level, domain, name, variant)))
        return false;
    const struct span_links links = ids_links(id, parent_id, named.trace_id, top->links);
    stack_set_links(level, id, links);
    level->repeat_name = name;
    const bool can_repeat = parent_id ? !id && named.trace_id : !links.trace_id;
    level->repeat_parent = can_repeat ? top->context : NULL;
    level->repeat_link = parent_mark(named);

    if (unlikely(!waits_pass(&slot->waits, start)))
        start = settle(slot, start);
    show_level(&slot->stack, level, start);
    if (id)
        ids_remember(cache, id, level->node, start, links.trace_id);
    return true;
}

/* The caller has set `busy`. */
static NEVER_INLINE void begin_with_ids(struct local_state *local, const __itt_domain *domain,
                                        const __itt_id *id, const __itt_id *parent,
                                        const __itt_string_handle *name)
{
    /* First, or it would wait for the hashes and look-ups. They count in the task instead. */
    const uint64_t now = ticks_now();
    const bool done = try_begin_with_ids(local->slot, NAME_IN(domain), NAME_IN(name), id_hash(id),
                                         id_hash(parent), now);
    local_set_busy(local, false);
    if (unlikely(!done))
        tasks_begin(domain, id, parent, name, NULL);
}

/* The children of one request often follow each other. The caller has set `busy`. */
static NEVER_INLINE void begin_linked(struct local_state *local, const __itt_domain *domain,
                                      const __itt_id *parent, const __itt_string_handle *name)
{
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const top = slot->stack.top, *const level = top + 1;
    const uint64_t parent_id = id_hash(parent);
    if (likely(is_repeat(top, NAME_IN(domain), NAME_IN(name)) &&
               level->links.ids == parent_id >> 32 && !graphs_use(level->domain) &&
               ids_still_name(seg_own(collector->ids), parent_id, level->repeat_link))) {
        level->flags = LEVEL_HAS_LINKS;
        open_level(local, slot, level);
    } else {
        begin_with_ids(local, domain, &__itt_null, parent, name);
    }
}

/* For a task with an id and no parent id. The caller has set `busy`. */
static NEVER_INLINE void begin_with_id(struct local_state *local, const __itt_domain *domain,
                                       const __itt_id *id, const __itt_string_handle *name)
{
    struct thread_slot *const slot = local->slot;
    struct stack_entry *const top = slot->stack.top, *const level = top + 1;
    if (unlikely(!is_repeat(top, NAME_IN(domain), NAME_IN(name)) || !level->id ||
                 top->links.trace_id || graphs_use(level->domain) || !ticks_are_tsc())) {
        begin_with_ids(local, domain, id, &__itt_null, name);
        return;
    }
    uint64_t start = tsc_read(); /* first, as in begin_with_ids */
    const uint64_t hash = id_hash(id);
    stack_set_links(level, hash, ids_links(hash, 0, 0, (struct span_links){0}));
    if (unlikely(!waits_pass(&slot->waits, start)))
        start = settle(slot, start);
    show_level(&slot->stack, level, start);
    ids_remember(seg_own(collector->ids), hash, level->node, start, 0);
    local_set_busy(local, false);
}

enum entry { ENTRY_COUNTS, ENTRY_DONE, ENTRY_REFUSED };

/* Sets `busy` if the task counts. One that does not is begun here, where that is easy. */
static ALWAYS_INLINE enum entry enter(struct local_state *local, const struct interned_name *domain)
{
    if (unlikely(!domain || local->busy))
        return ENTRY_REFUSED;
    local_set_busy(local, true);
    if (likely(local->fast_epoch == seg_own(collector->counting_epoch) && !domain->hidden))
        return ENTRY_COUNTS;

    const bool has_room = local->fast_epoch == seg_own(collector->epoch) &&
                          local->slot->stack.top != local->slot->stack.last;
    if (likely(has_room))
        stack_push_uncounted(&local->slot->stack, domain);
    local_set_busy(local, false);
    return has_room ? ENTRY_DONE : ENTRY_REFUSED;
}

void fast_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name)
{
    struct local_state *const local = local_static();
    const struct interned_name *const known = likely(domain && name) ? NAME_IN(domain) : NULL;
    const enum entry entry = enter(local, known);
    if (unlikely(entry != ENTRY_COUNTS)) {
        if (entry == ENTRY_REFUSED)
            tasks_begin(domain, &id, &parent, name, NULL);
    } else if (likely(id_is_null(&id) && id_is_null(&parent))) {
        begin_plain(local, domain, known, NAME_IN(name), name, NULL);
    } else if (id_is_null(&id)) {
        begin_linked(local, domain, &parent, name);
    } else if (id_is_null(&parent)) {
        begin_with_id(local, domain, &id, name);
    } else {
        begin_with_ids(local, domain, &id, &parent, name);
    }
}

void call_task_begin_fn(const __itt_domain *domain, __itt_id id, __itt_id parent, void *function)
{
    struct local_state *const local = local_static();
    const struct interned_name *const name = function_find_in_program(function);
    const bool is_plain = local_offset && name && domain && id_is_null(&id) &&
                          id_is_null(&parent) && !seg_own(collector->standby.shared) &&
                          !local->skipped_count;
    const struct interned_name *const known = likely(is_plain) ? NAME_IN(domain) : NULL;
    const enum entry entry = enter(local, known);
    if (likely(entry == ENTRY_COUNTS))
        begin_plain(local, domain, known, name, NULL, function);
    else if (entry == ENTRY_REFUSED)
        tasks_begin(domain, &id, &parent, NULL, function);
}
