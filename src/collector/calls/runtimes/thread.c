#include "collector/calls/runtimes/thread.h"

#include <string.h>

#include "collector/base/memory.h"

struct runtime_thread *thread_start(struct slot *slot)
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

struct node *thread_facet(const struct call *call, enum kind kind, struct name *type,
                          struct name *name)
{
    if (!call_counts(call, type))
        return NULL;
    struct slot *const slot = call->local->slot;
    const struct node *const task = slot->stack.top->context;
    const struct node_key key = {.domain = type, .name = name, .kind = kind};
    struct node *const known = tree_find(&slot->tree, task, type, name, tree_variant(&key));
    return likely(known) ? known : tree_node(&slot->tree, task, &key);
}

void stay_begin(const struct call *call, struct stay *stay, uintptr_t address, struct node *facet,
                uint64_t start)
{
    *stay = (struct stay){.address = address,
                          .node = facet,
                          .shown = facet ? slot_show_facet(call->local->slot, facet, start) : NULL,
                          .start = start};
}

void stay_count_wait(const struct call *call, const struct stay *stay, uint64_t end)
{
    if (!stay->node)
        return;
    const uint64_t duration = stay_duration(stay, end);
    record_without_span(stay->node, duration);
    record_loose_span(&call->local->slot->rings, stay->start, duration,
                      stay->node->what | SEG_SPAN_UNNESTED);
}
