#include "collector/sources/itt/runtimes/runtime_thread.h"

#include <string.h>

#include "collector/base/allocator.h"

struct runtime_thread *thread_start(struct thread_slot *slot)
{
    if (!slot->runtimes)
        slot->runtimes = memory_private(sizeof *slot->runtimes, NEED_PATH);
    struct runtime_thread *const thread = slot->runtimes;
    if (thread) {
        seg_store(thread->parked_at, 0);
        memset(&thread->own, 0, sizeof thread->own);
        thread->own.serial = slot->tree.serial;
    }
    return thread;
}

static struct path_node *facet_under(struct thread_slot *slot, const struct path_node *task,
                                     const struct node_key *key)
{
    struct path_node *const known =
        tree_find(&slot->tree, task, key->domain, key->name, tree_variant(key));
    return likely(known) ? known : tree_node(&slot->tree, task, key);
}

struct path_node *thread_facet(const struct api_call *call, enum kind kind,
                               struct interned_name *type, struct interned_name *name)
{
    if (!call_counts(call, type))
        return NULL;
    struct thread_slot *const slot = call->local->slot;
    return facet_under(slot, slot->stack.top->context,
                       &(struct node_key){.domain = type, .name = name, .kind = kind});
}

void stay_begin(const struct api_call *call, struct stay *stay, uintptr_t address,
                struct path_node *facet, uint64_t start)
{
    *stay = (struct stay){.address = address,
                          .node = facet,
                          .shown = facet ? slot_show_facet(call->local->slot, facet, start) : NULL,
                          .start = start};
}

void stay_count_wait(const struct api_call *call, const struct stay *stay, uint64_t end)
{
    if (!stay->node)
        return;
    const uint64_t duration = stay_duration(stay, end);
    record_without_span(stay->node, duration);
    record_loose_span(&call->local->slot->rings, stay->start, duration,
                      stay->node->what | SEG_SPAN_UNNESTED);
}

static const struct path_node *task_open_since(const struct task_stack *stack, uint64_t ticks)
{
    for (const struct stack_entry *level = stack->top; level > stack->levels; level--)
        if (level->node && !level->node->key.clock && level->start <= ticks)
            return level->node;
    return &tree_root;
}

void stay_count_hold(const struct api_call *call, const struct stay *stay, uint64_t end)
{
    if (!stay->node)
        return;
    struct thread_slot *const slot = call->local->slot;
    const struct path_node *const task = task_open_since(&slot->stack, stay->start);
    struct path_node *const moved =
        task == stay->node->parent ? NULL : facet_under(slot, task, &stay->node->key);
    record_without_span(moved ? moved : stay->node, stay_duration(stay, end));
}
