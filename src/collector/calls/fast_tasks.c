/*
 * The plain task_begin and task_end: a path that this thread has taken before, with no parent id.
 * No lock, no atomic read-modify-write, and no system call but the few of waits.h. Anything else
 * goes to tasks.c, untouched.
 */
#include "collector/base/compiler.h"
#include "collector/base/live.h"
#include "collector/base/local.h"
#include "collector/base/settings.h"
#include "collector/calls/call.h"
#include "collector/calls/list.h"
#include "collector/calls/runtimes/graphs.h"
#include "collector/calls/tasks.h"
#include "collector/state/fast_record.h"
#include "collector/state/ids.h"
#include "collector/state/names.h"
#include "collector/state/node.h"
#include "collector/state/slot.h"
#include "collector/state/stack.h"
#include "collector/state/tree.h"
#include "collector/state/waits.h"

bool fast_path_is_usable(void)
{
    return local_offset != 0 && settings.clock == SEG_CLOCK_TSC;
}

/* Opens the level above the top, which is filled in but for its start, and leaves the call. */
static ALWAYS_INLINE void open_level_at(struct local *local, struct stack *stack,
                                        struct level *level, uint64_t start)
{
    stack->top = level;
    level->start = start;
    stack_show(level, start, level->node->what);
    local_set_busy(local, false);
}

/* Not inlined, so that the cheaper cases save no registers. */
static __attribute__((noinline)) void settle_and_open_level(struct local *local, uint64_t now)
{
    struct slot *const slot = local->slot;
    const uint64_t start = waits_at_begin(&slot->waits, &slot->stack, now);
    open_level_at(local, &slot->stack, slot->stack.top + 1, start);
}

static ALWAYS_INLINE void open_level(struct local *local)
{
    struct slot *const slot = local->slot;
    struct level *const level = slot->stack.top + 1;
    const uint64_t now = tsc_read();
    if (likely(waits_pass(&slot->waits, now)))
        open_level_at(local, &slot->stack, level, now);
    else
        settle_and_open_level(local, now);
}

static ALWAYS_INLINE bool fill_level(const struct local *local, const struct name *domain,
                                     const struct name *name, uint64_t id)
{
    struct slot *const slot = local->slot;
    struct level *const top = slot->stack.top, *const level = top + 1;
    if (unlikely(top == slot->stack.last))
        return false;

    /* Programs repeat sequences of tasks, so try the node that came next last time before the
     * table. */
    struct node *const before = level->node, *node = before ? before->follower : NULL;
    if (!node || !tree_is(&slot->tree, node, top->context, domain, name, 0)) {
        node = tree_find(&slot->tree, top->context, domain, name, 0);
        if (unlikely(!node))
            return false;
        if (before)
            before->follower = node;
    }
    level->node = node;
    level->context = node;
    level->domain = domain;
    level->repeat_name = name;
    stack_set_kin(level, id, ids_kin(id, 0, 0, top->kin));
    level->repeat_parent = level->flags ? NULL : top->context;
    return true;
}

/* In a loop, the level above the top still holds the task that is beginning again. */
static ALWAYS_INLINE bool is_repeat(const struct local *local, const struct name *domain,
                                    const struct name *name)
{
    const struct level *const level = local->slot->stack.top + 1;
    return level->repeat_name == name && level->repeat_parent == level[-1].context &&
           level->domain == domain && !level[-1].kin.family;
}

static ALWAYS_INLINE bool begin_uncounted(const struct local *local, const struct name *domain)
{
    if (unlikely(local->fast_epoch != seg_own(live->epoch) ||
                 local->slot->stack.top == local->slot->stack.last))
        return false;
    stack_push_uncounted(&local->slot->stack, domain);
    return true;
}

/* Not inlined, so that the cheaper cases save no registers. The caller has set `busy`. */
static __attribute__((noinline)) void look_up_and_begin(const __itt_domain *domain, __itt_id id,
                                                        __itt_id parent, __itt_string_handle *name)
{
    /* The process's first id takes the general path, which allocates the cache of ids. */
    struct local *const local = local_static();
    struct id_cache *const cache = seg_load(live->ids);
    if (likely(id_is_null(&parent) && name && (id_is_null(&id) || cache) &&
               fill_level(local, NAME_IN(domain), NAME_IN(name), id_hash(&id)))) {
        open_level(local);
        if (!id_is_null(&id))
            ids_remember(cache, id_hash(&id), local->slot->stack.top->node,
                         local->slot->stack.top->start, local->slot->stack.top->kin.family);
        if (!id_is_null(&id) && graphs_use(NAME_IN(domain)))
            graphs_tag_body(domain, &id);
        return;
    }
    local_set_busy(local, false);
    call_task_begin(domain, id, parent, name);
}

void fast_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name)
{
    struct local *const local = local_static();
    const struct name *const known = domain ? NAME_IN(domain) : NULL;
    if (likely(known && !local->busy)) {
        local_set_busy(local, true);
        if (likely(local->fast_epoch == seg_own(live->counting_epoch) && !known->hidden)) {
            if (name && id_is_null(&id) && id_is_null(&parent) &&
                is_repeat(local, known, NAME_IN(name)))
                open_level(local);
            else
                look_up_and_begin(domain, id, parent, name);
            return;
        }
        const bool done = begin_uncounted(local, known);
        local_set_busy(local, false);
        if (likely(done))
            return;
    }
    call_task_begin(domain, id, parent, name);
}

/* For a counted task with no flags, whose boundary has been passed. */
static ALWAYS_INLINE bool try_record(struct slot *slot, struct level *level,
                                     struct fast_record *record, uint64_t now)
{
    if (!fast_record_find_ring(record, &slot->rings, level->start, now) ||
        (level->kin.ids && !record->ring->kins))
        return false;
    stack_pop(&slot->stack, level);
    fast_record_commit(
        record, record->node->what |
                    (level->kin.ids ? record_kin(&slot->rings, record->ring, level->kin) : 0));
    return true;
}

/* In a flood of short tasks most metadata is not kept, so one tag adds little to an end. */
static ALWAYS_INLINE bool try_record_with_metadata(struct slot *slot, struct level *level,
                                                   struct fast_record *record, uint64_t now)
{
    if (!rings_are_flooded(&slot->rings, level->start) ||
        !fast_record_find_ring(record, &slot->rings, level->start, now) ||
        (level->kin.ids && !record->ring->kins) || record_tier(record->duration) > 0 ||
        record->duration >= level->node->slowest_duration)
        return false;

    const struct node *const group =
        level->tags && level->tags->count == 1 ? level->tags->all[0].group : NULL;
    struct fast_record in_group = {.duration = record->duration};
    if (!group || record->duration >= group->slowest_duration ||
        !fast_record_find_bucket(&in_group, group))
        return false;
    /* A repeat of the task reuses the level as it is. */
    level->flags = 0;
    stack_pop(&slot->stack, level);
    fast_record_commit(
        record, record->node->what | SEG_SPAN_HAS_METADATA |
                    (level->kin.ids ? record_kin(&slot->rings, record->ring, level->kin) : 0));
    fast_record_count(&in_group);
    return true;
}

/* Ends the top task, which is counted and has a start of ours. The caller has set `busy`. */
static __attribute__((noinline)) void end_otherwise(const __itt_domain *domain, uint64_t now)
{
    struct local *const local = local_static();
    struct slot *const slot = local->slot;
    struct level *const level = slot->stack.top;
    waits_at_end(&slot->waits, &slot->stack, now);

    struct fast_record record;
    bool done = false;
    if (fast_record_find_bucket(&record, level->node)) {
        if ((level->flags | LEVEL_HAS_KIN) == (LEVEL_HAS_METADATA | LEVEL_HAS_KIN))
            done = try_record_with_metadata(slot, level, &record, now);
        else if (level->flags == LEVEL_HAS_KIN || !level->flags)
            done = try_record(slot, level, &record, now);
    }
    local_set_busy(local, false);
    if (!done)
        tasks_end_at(domain, now);
}

void fast_task_end(const __itt_domain *domain)
{
    struct local *const local = local_static();
    if (unlikely(!domain || local->busy)) {
        call_task_end(domain);
        return;
    }
    local_set_busy(local, true);
    struct slot *const slot = local->slot;
    if (unlikely(local->fast_epoch != seg_own(live->epoch) ||
                 slot->stack.top->domain != NAME_IN(domain) ||
                 slot->stack.top->flags & LEVEL_GIVEN)) {
        local_set_busy(local, false);
        call_task_end(domain);
        return;
    }
    struct level *const level = slot->stack.top;
    if (unlikely(!level->node)) {
        stack_pop(&slot->stack, level);
        local_set_busy(local, false);
        return;
    }
    struct fast_record record;
    if (unlikely(level->flags || !fast_record_find_bucket(&record, level->node))) {
        end_otherwise(domain, tsc_read());
        return;
    }
    const uint64_t now = tsc_read();
    if (likely(waits_pass(&slot->waits, now) && try_record(slot, level, &record, now)))
        local_set_busy(local, false);
    else
        end_otherwise(domain, now);
}
