#include "collector/sources/itt/runtimes/runtime_thread.h"

#include <string.h>

#include "collector/base/allocator.h"

struct runtime_thread *runtime_thread_start(struct thread_slot *slot)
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

struct path_node *lock_facet(const struct api_call *call, enum kind kind,
                             struct interned_name *type, struct interned_name *name)
{
    if (!call_counts(call, type))
        return NULL;
    struct thread_slot *const slot = call->local->slot;
    return facet_under(slot, slot->stack.top->context,
                       &(struct node_key){.domain = type, .name = name, .kind = kind});
}

void interval_begin(const struct api_call *call, struct lock_interval *interval, uintptr_t address,
                    struct path_node *facet, uint64_t start)
{
    *interval = (struct lock_interval){
        .address = address,
        .node = facet,
        .published = facet ? slot_publish_facet(call->local->slot, facet, start) : NULL,
        .start = start};
}

void interval_count_wait(const struct api_call *call, const struct lock_interval *interval,
                         uint64_t end)
{
    if (!interval->node)
        return;
    const uint64_t duration = interval_duration(interval, end);
    record_without_span(interval->node, duration);
    record_plain_span(&call->local->slot->rings, interval->start, duration,
                      interval->node->what | SEG_SPAN_UNNESTED);
}

static const struct path_node *task_open_since(const struct task_stack *stack, uint64_t ticks)
{
    for (const struct stack_entry *entry = stack->top; entry > stack->entries; entry--)
        if (entry_counts_in_ticks(entry) && entry->start <= ticks)
            return entry->node;
    return &tree_root;
}

void interval_count_hold(const struct api_call *call, const struct lock_interval *interval,
                         uint64_t end)
{
    if (!interval->node)
        return;
    struct thread_slot *const slot = call->local->slot;
    const struct path_node *const task = task_open_since(&slot->stack, interval->start);
    struct path_node *const moved =
        task == interval->node->parent ? NULL : facet_under(slot, task, &interval->node->key);
    record_without_span(moved ? moved : interval->node, interval_duration(interval, end));
}
