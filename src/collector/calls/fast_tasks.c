/*
 * The plain task_begin and task_end: a path that this thread has taken before, with no parent id.
 * No lock, no atomic read-modify-write, no system call. Anything else goes to tasks.c, untouched.
 */
#include "collector/base/compiler.h"
#include "collector/base/live.h"
#include "collector/base/local.h"
#include "collector/base/settings.h"
#include "collector/calls/call.h"
#include "collector/calls/list.h"
#include "collector/state/fast_record.h"
#include "collector/state/ids.h"
#include "collector/state/names.h"
#include "collector/state/node.h"
#include "collector/state/slot.h"
#include "collector/state/stack.h"
#include "collector/state/tree.h"

bool fast_path_is_usable(void)
{
    return local_offset != 0 && settings.clock == SEG_CLOCK_TSC;
}

static ALWAYS_INLINE void open_level(struct stack *stack, struct level *level)
{
    const uint64_t what = level->node->what;
    stack->top = level;
    level->start = tsc_read();
    stack_show(level, level->start, what);
}

static ALWAYS_INLINE bool begin_another(const struct local *local, const struct name *domain,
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
    level->repeat_parent = id ? NULL : top->context;
    level->id = id;
    level->flags = 0;
    if (id)
        ids_remember(id, node);
    open_level(&slot->stack, level);
    return true;
}

/* In a loop, the level above the top still holds the task that is beginning again. */
static ALWAYS_INLINE bool begin_again(const struct local *local, const struct name *domain,
                                      const struct name *name)
{
    struct stack *const stack = &local->slot->stack;
    struct level *const level = stack->top + 1;
    if (level->repeat_name != name || level->repeat_parent != level[-1].context ||
        level->domain != domain)
        return false;
    open_level(stack, level);
    return true;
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
    const bool done = id_is_null(&parent) && name && (id_is_null(&id) || seg_own(live->ids)) &&
                      begin_another(local, NAME_IN(domain), NAME_IN(name), id_hash(&id));
    local_set_busy(local, false);
    if (unlikely(!done))
        call_task_begin(domain, id, parent, name);
}

void fast_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name)
{
    struct local *const local = local_static();
    const struct name *const known = domain ? NAME_IN(domain) : NULL;
    if (likely(known && !local->busy)) {
        bool done = true;
        local_set_busy(local, true);
        if (local->fast_epoch != seg_own(live->counting_epoch) || known->hidden) {
            done = begin_uncounted(local, known);
        } else if (!name || !id_is_null(&id) || !id_is_null(&parent) ||
                   !begin_again(local, known, NAME_IN(name))) {
            look_up_and_begin(domain, id, parent, name);
            return;
        }
        local_set_busy(local, false);
        if (likely(done))
            return;
    }
    call_task_begin(domain, id, parent, name);
}

static ALWAYS_INLINE bool try_end(const struct local *local, const __itt_domain *domain)
{
    if (unlikely(local->fast_epoch != seg_own(live->epoch)))
        return false;

    struct slot *const slot = local->slot;
    struct level *const level = slot->stack.top;
    if (unlikely(level->domain != NAME_IN(domain) || level->flags))
        return false;
    if (unlikely(!level->node)) {
        stack_pop(&slot->stack, level);
        return true;
    }
    struct fast_record record;
    if (!fast_record_find_bucket(&record, level->node) ||
        !fast_record_find_ring(&record, &slot->rings, level->start, tsc_read()))
        return false;
    stack_pop(&slot->stack, level);
    fast_record_commit(&record, record.node->what);
    return true;
}

/* In a flood of short tasks most metadata is not kept, so their ends need no more than plain ones.
 */
static ALWAYS_INLINE bool try_end_with_metadata(const struct local *local,
                                                const __itt_domain *domain)
{
    if (local->fast_epoch != seg_own(live->epoch))
        return false;

    struct slot *const slot = local->slot;
    struct level *const level = slot->stack.top;
    struct fast_record record;
    if (level->domain != NAME_IN(domain) || level->flags != LEVEL_HAS_METADATA ||
        !rings_are_flooded(&slot->rings, level->start) ||
        !fast_record_find_bucket(&record, level->node) ||
        !fast_record_find_ring(&record, &slot->rings, level->start, tsc_read()) ||
        record_tier(record.duration) > 0 || record.duration >= level->node->slowest_duration)
        return false;
    /* begin_again reuses the level as it is. */
    level->flags = 0;
    stack_pop(&slot->stack, level);
    fast_record_commit(&record, record.node->what | SEG_SPAN_HAS_METADATA);
    return true;
}

/* Not inlined, for the same reason as look_up_and_begin. The caller has set `busy`. */
static __attribute__((noinline)) void end_otherwise(const __itt_domain *domain)
{
    struct local *const local = local_static();
    const bool done = try_end_with_metadata(local, domain);
    local_set_busy(local, false);
    if (!done)
        call_task_end(domain);
}

void fast_task_end(const __itt_domain *domain)
{
    struct local *const local = local_static();
    if (likely(domain && !local->busy)) {
        local_set_busy(local, true);
        if (likely(try_end(local, domain)))
            local_set_busy(local, false);
        else
            end_otherwise(domain);
    } else {
        call_task_end(domain);
    }
}
