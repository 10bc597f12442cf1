/* Nested tasks, in every form. The commonest cases never get here: see fast_tasks.c. */
#include "collector/sources/itt/tasks.h"
#include "collector/base/collector_state.h"
#include "collector/base/local_state.h"
#include "collector/base/stamp.h"
#include "collector/core/api_call.h"
#include "collector/core/fibers.h"
#include "collector/core/function_names.h"
#include "collector/core/id_cache.h"
#include "collector/core/name_table.h"
#include "collector/core/path_node.h"
#include "collector/core/path_tree.h"
#include "collector/core/record.h"
#include "collector/core/task_stack.h"
#include "collector/core/task_tags.h"
#include "collector/core/thread_slot.h"
#include "collector/core/wait_accounting.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/runtimes/flow_graphs.h"

struct begin {
    const __itt_domain *domain;
    const __itt_id *id, *parent;
    const __itt_string_handle *name;
    const void *function; /* names the task instead, if not null */
};

/*
 * Whether a time that the caller gave, in ticks, keeps the thread's tasks nested. It must not come
 * before a task that has ended, nor before one that is open up to `outer`. Nor may it be in the
 * future inside a plain task, which could end first.
 */
static bool keeps_nesting(struct thread_slot *slot, const struct stack_entry *outer,
                          struct stamp time, uint64_t now)
{
    if (time.clock || time.source == STAMP_BAD || time.value < rings_nested_until(&slot->rings))
        return false;
    for (const struct stack_entry *level = outer; level > slot->stack.levels; level--)
        if (level->node && !level->node->key.clock &&
            (time.value < level->start || (!(level->flags & LEVEL_GIVEN) && time.value > now)))
            return false;
    return true;
}

static bool ends_nested(struct thread_slot *slot, const struct stack_entry *level, struct stamp end,
                        uint64_t now)
{
    if (level != slot->stack.top || level->flags & LEVEL_UNNESTED || !level->node ||
        level->node->key.clock)
        return false;
    if (end.source >= STAMP_GIVEN)
        return end.value >= level->start && keeps_nesting(slot, level - 1, end, now);
    return !(level->flags & LEVEL_GIVEN) || keeps_nesting(slot, level, end, now);
}

static void begin_on(const struct api_call *call, const struct begin *begin, struct stamp start)
{
    struct local_state *const local = call->local;
    struct thread_slot *const slot = call_slot(call);
    struct interned_name *const domain = name_of_domain(begin->domain);
    const bool counts = call_counts(call, domain);

    enum warning cause = WARNING_DEPTH_LIMIT;
    if (!slot || local->lost_depth || !stack_make_room(&slot->stack, &cause)) {
        if (!local->lost_depth++)
            local->lost_cause = (uint8_t)(slot ? cause : slots_shortage());
        local_update_fast_epoch(local);
        if (counts)
            collector_drop(KIND_TASK, local->lost_cause);
        return;
    }
    if (!counts) {
        stack_push_uncounted(&slot->stack, domain);
        return;
    }

    const struct path_node *const parent = stack_context(&slot->stack, start.clock);
    const uint64_t id = id_hash(begin->id), parent_id = id_hash(begin->parent);
    const struct parent named = stack_find_parent(&slot->stack, parent_id);
    const struct span_links links =
        ids_links(id, parent_id, named.trace_id, slot->stack.top->links);
    const struct node_key key = {
        .domain = domain,
        .name = begin->function ? name_of_function(begin->function) : name_of_string(begin->name),
        .link = tree_link(parent, named.node),
        .clock = start.clock,
    };
    struct path_node *const node = tree_node(&slot->tree, parent, &key);
    struct id_cache *const cache = id ? ids_get_cache() : NULL;
    const uint64_t now = start.clock ? 0 : waits_at_begin(&slot->waits, &slot->stack, ticks_now());
    if (start.source == STAMP_NOW)
        start = (struct stamp){.value = now, .source = STAMP_READ};
    stack_push(&slot->stack, node, domain, id, links, start);
    fibers_note_begin(slot->stack.top, slot->stack.top->start);
    if (cache)
        ids_remember(cache, id, node, slot->stack.top->start, links.trace_id);
    if (!start.clock)
        waits_allow_for(&slot->waits, &slot->stack, slot->stack.top, start.value, now);
    if (start.source >= STAMP_GIVEN && !keeps_nesting(slot, slot->stack.top - 1, start, now))
        slot->stack.top->flags |= LEVEL_UNNESTED;
}

static void begin_task(const struct begin *begin, struct stamp start)
{
    struct api_call call;
    if (!call_enter(&call)) {
        call_drop_interrupted(KIND_TASK);
        return;
    }
    begin_on(&call, begin, start);
    call_leave(&call);
    if (!id_is_null(begin->id) && graphs_use(name_of_domain(begin->domain)))
        graphs_tag_body(begin->domain, begin->id);
}

/* The level that an end in `domain` closes, or null. */
static struct stack_entry *level_to_end(const struct api_call *call, struct task_stack *stack,
                                        const struct interned_name *domain)
{
    struct stack_entry *level = stack->top;
    bool overtakes = false;
    for (; level > stack->levels && level->domain != domain; level--)
        overtakes |= level->node != NULL;

    if (level > stack->levels) {
        if (overtakes && level->node)
            node_warn(level->node, WARNING_OUT_OF_ORDER_END);
        return level;
    }
    if (domain->hidden)
        return NULL;
    if (stack->top > stack->levels) {
        node_warn(stack->top->node, WARNING_DOMAIN_MISMATCH);
        return stack->top;
    }
    if (call_counts(call, domain))
        collector_warn(WARNING_UNMATCHED_END);
    return NULL;
}

/* Brings the measures of a task up to its end. Returns the time of the call. */
static uint64_t measure_until(struct thread_slot *slot, struct stack_entry *level,
                              struct stamp *end)
{
    if (end->source == STAMP_READ)
        return end->value = waits_at_end(&slot->waits, &slot->stack, end->value);
    const uint64_t now = waits_at_end(&slot->waits, &slot->stack, ticks_now());
    waits_allow_for(&slot->waits, &slot->stack, level, stamp_on(*end, 0), now);
    return now;
}

static struct task_tags *finish_tags(struct thread_slot *slot, const struct stack_entry *level)
{
    if (!(level->flags & LEVEL_HAS_METADATA))
        return NULL;
    struct task_tags *const tags = level->tags ? level->tags : &tags_refused;
    tags_finish(tags, &slot->tree, level->node);
    return tags;
}

static void end_on(const struct api_call *call, const __itt_domain *domain, struct stamp end)
{
    struct thread_slot *const slot = call_slot(call);
    if (call->local->lost_depth) {
        call->local->lost_depth--;
        local_update_fast_epoch(call->local);
        return;
    }
    struct stack_entry *const level =
        slot ? level_to_end(call, &slot->stack, name_of_domain(domain)) : NULL;
    if (!level)
        return;

    const bool is_ordinary = level->node && !level->node->key.clock;
    const uint64_t now = is_ordinary ? measure_until(slot, level, &end) : end.value;
    fibers_check_end(&slot->stack);
    if (fibers_have_swapped(level))
        node_warn(level->node, WARNING_INTERLEAVED_TASKS);
    struct seg_measures measures = {0};
    const bool has_measures = level->flags & LEVEL_HAS_MEASURES;
    if (has_measures)
        seg_measures_set(&measures, &stack_details(&slot->stack, level)->measures);

    const enum stamp_source given = level->flags & LEVEL_BAD_CLOCK ? STAMP_BAD : STAMP_GIVEN;
    const struct task_instance instance = {
        .node = level->node,
        .start = level->start,
        .origin = slot->tree.serial,
        .start_source = level->flags & LEVEL_GIVEN ? given : STAMP_READ,
        .unnested = !ends_nested(slot, level, end, now),
        .tags = finish_tags(slot, level),
        .measures = has_measures ? &measures : NULL,
        .links = level->links,
    };
    if (instance.node)
        record_if_slow(&slot->rings, &instance, end);
    stack_remove(&slot->stack, level);
    if (instance.node)
        record_instance(&slot->rings, &instance, end);
}

static void end_task(const __itt_domain *domain, struct stamp end)
{
    struct api_call call;
    if (!call_enter(&call))
        return;
    if (end.source == STAMP_NOW)
        end = stamp_now();
    end_on(&call, domain, end);
    call_leave(&call);
}

void call_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name)
{
    tasks_begin(domain, &id, &parent, name, NULL);
}

void tasks_begin(const __itt_domain *domain, const __itt_id *id, const __itt_id *parent,
                 const __itt_string_handle *name, const void *function)
{
    begin_task(&(struct begin){domain, id, parent, name, function}, STAMP_LATER);
}

void call_task_end(const __itt_domain *domain)
{
    end_task(domain, STAMP_LATER);
}

void tasks_end_at(const __itt_domain *domain, uint64_t ticks)
{
    end_task(domain, (struct stamp){.value = ticks, .source = STAMP_READ});
}

void call_task_begin_ex(const __itt_domain *domain, __itt_clock_domain *clock, __itt_timestamp time,
                        __itt_id id, __itt_id parent, __itt_string_handle *name)
{
    begin_task(&(struct begin){domain, &id, &parent, name, NULL}, stamp_given(clock, time));
}

void call_task_begin_fn_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                           __itt_timestamp time, __itt_id id, __itt_id parent, void *function)
{
    begin_task(&(struct begin){domain, &id, &parent, NULL, function}, stamp_given(clock, time));
}

void call_task_end_ex(const __itt_domain *domain, __itt_clock_domain *clock, __itt_timestamp time)
{
    end_task(domain, stamp_given(clock, time));
}
