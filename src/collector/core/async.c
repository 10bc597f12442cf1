/*
 * Begins and ends async tasks: overlapped tasks, regions and frames. While open they are in the
 * async table. Each is counted in the tree of the thread that ends it.
 *
 * Overlapped tasks on a known path have a fast path. It reads the clock before it touches the
 * table, or the reading would wait for every cache miss there.
 */
#include "collector/core/api.h"
#include "collector/core/async_table.h"
#include "collector/core/thread_slot.h"

/*
 * Gives a new task the node that will count it, publishes it, and lets other tasks name its id as
 * their parent.
 */
static ALWAYS_INLINE void start_task(struct async_task *task, struct path_node *node,
                                     struct id_cache *cache, uint64_t id, struct span_links links,
                                     uint64_t start)
{
    task->node = node;
    links_write(&task->published->links, links);
    /* Release: a reader that sees `what` sees a start that is no older. */
    seg_store(task->published->start, start);
    seg_store(task->published->what, node->what);
    if (cache)
        ids_remember(cache, id, node, start, links.trace_id);
}

static void end_oldest(struct thread_slot *slot, const struct async_cursor *cursor,
                       struct stamp end)
{
    struct async_task *const task = *cursor->oldest;
    if (!task->node || !slot) {
        if (task->node)
            collector_drop(task->node->key.kind, slot_refusal_cause());
        async_table_remove(cursor);
        return;
    }
    if (end.source == STAMP_READ_LATER)
        end = stamp_now();
    struct task_instance instance = {.node = task->node,
                                     .start = seg_load_relaxed(task->published->start),
                                     .begin_serial =
                                         (uint32_t)(seg_load_relaxed(task->published->what) >> 32),
                                     .start_source = task->start_source,
                                     .has_metadata = task->has_metadata,
                                     .links = links_read(&task->published->links)};
    if (instance.begin_serial != slot->tree.serial) {
        /* Without memory the new node is "(other)", whose clock may differ. */
        const struct stamp start = {instance.start, task->node->key.clock, STAMP_FROM_CLOCK};
        instance.node = tree_node(&slot->tree, &tree_root, &task->node->key);
        instance.start = stamp_on(start, instance.node->key.clock);
    }
    if (task->has_metadata)
        instance.tags = tags_finish(async_details(task)->tags, &slot->tree, instance.node);
    record_if_slow(&slot->rings, &instance, end);
    async_table_remove(cursor);
    record_instance(&slot->rings, &instance, end);
}

/* Deals with an open task that has the new task's key. Returns whether the new one is ignored. */
static bool resolve_duplicate(struct thread_slot *slot, struct async_cursor *cursor, enum kind kind,
                              uint64_t id, const struct path_node *node)
{
    if (kind == KIND_OVERLAPPED && node)
        node_warn(node, WARNING_DUPLICATE_ID);
    if (kind != KIND_FRAME)
        return kind == KIND_REGION && id;
    if (id && id == async_details(*cursor->oldest)->frame_id)
        return true;
    end_oldest(slot, cursor, stamp_now());
    async_table_seek(cursor);
    return false;
}

static void begin_task(const struct api_call *call, enum kind kind, const struct task_begin *begin,
                       struct stamp start)
{
    struct thread_slot *const slot = call_slot(call);
    if (!seg_load_relaxed(collector_state->epoch) || begin->domain->hidden)
        return;
    const bool is_counted = call_is_counted(call, begin->domain);
    const bool lacks_id = kind == KIND_OVERLAPPED && !begin->id;
    if (is_counted && (lacks_id || !slot))
        collector_drop(kind, lacks_id ? WARNING_MISSING_ID : slot_refusal_cause());
    if (lacks_id)
        return;

    const struct parent_task id_parent =
        slot ? stack_find_parent(&slot->stack, begin->parent_id) : (struct parent_task){0};
    const struct node_key key = {begin->domain, begin->name, tree_link(&tree_root, id_parent.node),
                                 start.clock, kind};
    struct path_node *const node =
        is_counted && slot ? tree_node(&slot->tree, &tree_root, &key) : NULL;
    struct async_cursor cursor;
    enum warning cause;
    if (!async_table_lock(&cursor, async_key(kind, begin->domain, begin->id), &cause)) {
        if (node)
            collector_drop(kind, cause);
        return;
    }
    if (!*cursor.oldest || !resolve_duplicate(slot, &cursor, kind, begin->id, node)) {
        /* A task that is not counted still needs an entry, for its end to find. */
        struct async_task *const task = async_table_add(&cursor, &cause);
        if (task)
            task->start_source = start.source;
        if (task && kind == KIND_FRAME)
            async_details(task)->frame_id = begin->id;
        const uint64_t id = kind == KIND_FRAME ? 0 : begin->id;
        struct id_cache *const cache = task && node && id ? ids_get_cache() : NULL;
        if (task && node)
            start_task(
                task, node, cache, id,
                ids_make_links(id, begin->parent_id, id_parent.trace_id, (struct span_links){0}),
                stamp_on(start, node->key.clock));
        else if (node)
            collector_drop(kind, cause);
    }
    async_table_unlock(&cursor);
}

void async_begin(enum kind kind, const struct task_begin *begin, struct stamp start)
{
    struct api_call call;
    if (call_enter_to_begin(&call, kind)) {
        begin_task(&call, kind, begin, start);
        call_leave(&call);
    }
}

static void end_task(const struct api_call *call, enum kind kind,
                     const struct interned_name *domain, uint64_t id, struct stamp end)
{
    struct thread_slot *const slot = call_slot(call);
    if (!seg_load_relaxed(collector_state->epoch) || domain->hidden)
        return;

    struct async_cursor cursor;
    enum warning cause;
    if (!async_table_lock(&cursor, async_key(kind, domain, id), &cause)) {
        collector_warn(cause);
        return;
    }
    struct async_task *const open = *cursor.oldest;
    const uint64_t frame_id = open && kind == KIND_FRAME ? async_details(open)->frame_id : 0;
    if (open && (!id || !frame_id || id == frame_id))
        end_oldest(slot, &cursor, end);
    else if (kind == KIND_OVERLAPPED && !seg_load_relaxed(collector_state->has_unseen_begins) &&
             call_is_counted(call, domain))
        collector_warn(WARNING_UNMATCHED_END);
    async_table_unlock(&cursor);
}

void async_end(enum kind kind, const struct interned_name *domain, uint64_t id, struct stamp end)
{
    struct api_call call;
    if (call_enter(&call)) {
        end_task(&call, kind, domain, id, end);
        call_leave(&call);
    }
}

static ALWAYS_INLINE bool try_begin_fast(struct thread_slot *slot,
                                         const struct interned_name *domain,
                                         const struct interned_name *name, uint64_t id,
                                         uint64_t parent_id)
{
    struct id_cache *const cache = seg_load(collector_state->ids);
    struct async_table *const table = seg_load(collector_state->async_table);
    if (unlikely(!id || domain->hidden || !cache || !table))
        return false;
    struct async_cursor cursor = async_table_head(table, async_key(KIND_OVERLAPPED, domain, id));
    __builtin_prefetch(cursor.oldest, 1);
    const uint64_t start = ticks_now();

    const struct parent_task id_parent =
        parent_id ? stack_find_parent(&slot->stack, parent_id) : (struct parent_task){0};
    const struct node_key key = {.link = tree_link(&tree_root, id_parent.node),
                                 .kind = KIND_OVERLAPPED};
    struct path_node *const node =
        tree_find(&slot->tree, &tree_root, domain, name, tree_attributes_hash(&key));
    if (unlikely(!node || !async_table_try_lock(&cursor)))
        return false;

    const bool is_simple = !*cursor.oldest && async_table_has_room(&cursor);
    if (likely(is_simple)) {
        struct async_task *const task = async_table_take(&cursor);
        task->start_source = STAMP_FROM_CLOCK;
        start_task(task, node, cache, id,
                   ids_make_links(id, parent_id, id_parent.trace_id, (struct span_links){0}),
                   start);
    }
    async_table_unlock(&cursor);
    return is_simple;
}

void overlapped_begin(struct interned_name *domain, struct interned_name *name, uint64_t id,
                      uint64_t parent_id)
{
    struct local_state *const local = local_get_static();
    if (likely(tls_is_static() && fast_enter(local, true))) {
        const bool is_done = try_begin_fast(local->slot, domain, name, id, parent_id);
        fast_leave(local);
        if (likely(is_done))
            return;
    }
    async_begin(KIND_OVERLAPPED, &(struct task_begin){domain, name, id, parent_id, NULL},
                STAMP_NOW);
}

static ALWAYS_INLINE bool try_record_fast(struct thread_slot *slot,
                                          const struct async_cursor *cursor, uint64_t end)
{
    struct async_task *const task = *cursor->oldest;
    if (unlikely(!task || !task->node || task->has_metadata || task->start_source >= STAMP_GIVEN))
        return false;

    const struct path_node *node = task->node;
    const uint64_t what = seg_load_relaxed(task->published->what),
                   start = seg_load_relaxed(task->published->start);
    if (what >> 32 != slot->tree.serial)
        node = tree_find(&slot->tree, &tree_root, node->key.domain, node->key.name,
                         tree_attributes_hash(&node->key));
    struct fast_record record;
    if (unlikely(!node || !fast_record_find_bucket(&record, node) ||
                 !fast_record_find_ring(&record, &slot->rings, start, end) || !record.ring->links))
        return false;
    const uint64_t flag =
        record_links(&slot->rings, record.ring, links_read(&task->published->links));
    slot->rings.spill.has_async = true;
    async_table_remove(cursor);
    fast_record_commit(&record, what >> 32 << 32 | (uint32_t)node->what | flag);
    return true;
}

void overlapped_end(const struct interned_name *domain, uint64_t id)
{
    struct local_state *const local = local_get_static();
    bool is_done = false;
    if (likely(tls_is_static() && fast_enter(local, false))) {
        struct async_table *const table = seg_load(collector_state->async_table);
        if (likely(table)) {
            struct async_cursor cursor =
                async_table_head(table, async_key(KIND_OVERLAPPED, domain, id));
            __builtin_prefetch(cursor.oldest, 1);
            const uint64_t end = ticks_now();
            if (likely(async_table_try_lock(&cursor))) {
                is_done = try_record_fast(local->slot, &cursor, end);
                async_table_unlock(&cursor);
            }
        }
        fast_leave(local);
    }
    if (unlikely(!is_done))
        async_end(KIND_OVERLAPPED, domain, id, STAMP_NOW);
}
