/*
 * The general path for metadata. It finds the open task that a request is about, on the thread's
 * stack or in the async table, and adds the value to that task's metadata (task_tags.h).
 */
#include "collector/core/api.h"
#include "collector/core/async_table.h"
#include "collector/core/thread_slot.h"

static bool is_too_old(const struct tag_request *request, const struct path_node *node,
                       uint64_t start)
{
    return request->min_start && (node->key.clock || start < request->min_start);
}

/* Finds the task that the request is about. Returns the stack's base entry if none matches. */
static struct stack_entry *find_entry(const struct task_stack *stack,
                                      const struct tag_request *request)
{
    struct stack_entry *entry = stack->top;
    while (entry > stack->entries &&
           (request->id ? entry->id != request->id : entry->domain != request->domain))
        entry--;
    const bool takes_innermost = !request->id && !request->needs_same_domain;
    return entry == stack->entries && takes_innermost ? stack->top : entry;
}

static void add_to_entry(struct thread_slot *slot, struct stack_entry *entry,
                         const struct tag_request *request)
{
    const bool is_first = !(entry->flags & ENTRY_HAS_METADATA);
    const bool is_own_domain = request->id || entry->domain == request->domain;
    struct task_tag *const tag =
        tags_add(&entry->tags, entry->node, is_first, is_own_domain, request);
    entry->flags |= ENTRY_HAS_METADATA;
    if (is_first && entry->tags)
        stack_publish_tags(&slot->stack, entry);
    if (tag)
        tag_find_group(tag, &slot->tree, entry->node);

    /* Only repeated values get into the cache of tagging_fast.h, so unique ids evict nothing. */
    if (!tag || !tag->group || !is_first || !seg_load_relaxed(tag->value->has_repeated))
        return;
    if (!slot->recent_groups)
        slot->recent_groups =
            memory_private(sizeof(struct path_node *) << RECENT_GROUPS_LOG2, PRIORITY_NEW_VALUE);
    if (slot->recent_groups)
        *recent_groups_entry(slot->recent_groups, entry->node, tag->value->key,
                             tag->value->name.hash) = tag->group;
}

static void add_to_async_task(struct async_task *task, const struct tag_request *request)
{
    struct seg_open *const published = task->published;
    if (is_too_old(request, task->node, seg_load_relaxed(published->start)))
        return;
    struct async_details *const details = async_details(task);
    tags_add(&details->tags, task->node, !task->has_metadata, true, request);
    task->has_metadata = true;
    if (details->tags) {
        seg_store(async_block_of(task)->shared->metadata[task->index], details->tags->offset);
        seg_store(published->what, seg_load_relaxed(published->what) | SEG_OPEN_HAS_METADATA);
    }
}

/* Adds to the youngest open task of this kind that has the id. Returns whether there is one. */
static bool add_to_async(enum kind kind, const struct tag_request *request, bool *is_counted)
{
    struct async_cursor cursor;
    enum warning cause;
    if (!seg_load(collector_state->async_table) ||
        !async_table_lock(&cursor, async_key(kind, request->domain, request->id), &cause))
        return false;

    struct async_task *const task = *cursor.oldest ? async_youngest(*cursor.oldest) : NULL;
    *is_counted = task && task->node;
    if (*is_counted)
        add_to_async_task(task, request);
    async_table_unlock(&cursor);
    return task != NULL;
}

bool tagging_add(const struct tag_request *request)
{
    struct api_call call;
    if (!call_enter(&call))
        return false;
    bool is_counted = false;
    struct thread_slot *const slot = call_slot(&call);
    if (slot && !request->domain->hidden && !call.local->dropped_depth) {
        struct stack_entry *const entry = find_entry(&slot->stack, request);
        is_counted = entry->node != NULL;
        if (is_counted && !is_too_old(request, entry->node, entry->start))
            add_to_entry(slot, entry, request);
        if (entry == slot->stack.entries && request->id &&
            !add_to_async(KIND_OVERLAPPED, request, &is_counted))
            add_to_async(KIND_REGION, request, &is_counted);
    }
    call_leave(&call);
    return is_counted;
}
