/*
 * Records markers, frames that are already over, and events. The call that begins one counts it.
 *
 * An event's end is optional, so its duration is recorded later: when it ends, or as zero once it
 * can no longer end. An end belongs to the newest start of the same event on the same thread.
 */
#include "collector/core/api.h"
#include "collector/core/thread_slot.h"

enum { MAX_STARTS = SEG_MAX_PENDING_EVENTS };

struct pending_start {
    uint64_t ticks; /* zero if it is not counted */
    bool has_span;  /* it is on the timeline already, as an instant */
};

/* A ring of one event's starts on one thread. Those from `oldest` up to `next` may yet end. */
struct event_starts {
    uint64_t oldest, next;
    uint32_t serial; /* of the thread that made them */
    bool has_ended, has_overflowed;
    struct pending_start all[MAX_STARTS];
};

/* The calling thread's node for the key, or null if it is not to be counted. */
static struct path_node *counted_node(const struct api_call *call, const struct node_key *key)
{
    struct thread_slot *const slot = call_slot(call);
    if (!call_is_counted(call, key->domain))
        return NULL;
    if (!slot)
        collector_drop(key->kind, slot_refusal_cause());
    return slot ? tree_node(&slot->tree, &tree_root, key) : NULL;
}

static struct task_instance instance_of(struct path_node *node, struct stamp start)
{
    return (struct task_instance){.node = node,
                                  .start = stamp_on(start, node->key.clock),
                                  .begin_serial = (uint32_t)(node->what >> 32),
                                  .start_source = start.source};
}

static void record_marker(struct span_rings *rings, struct task_instance instance,
                          struct stamp time)
{
    /* A marker has no duration, so it ends at its start. The clock is not read again. */
    record_instance(
        rings, &instance,
        (struct stamp){instance.start, instance.node->key.clock,
                       time.source == STAMP_READ_LATER ? STAMP_FROM_CLOCK : time.source});
}

void marker_record(struct interned_name *domain, struct interned_name *name, struct stamp time,
                   const struct tag_request *tags, size_t tag_count)
{
    struct api_call call;
    if (!call_enter_to_begin(&call, KIND_MARKER))
        return;
    struct path_node *const node =
        counted_node(&call, &(struct node_key){domain, name, NULL, time.clock, KIND_MARKER});
    if (node) {
        struct thread_slot *const slot = call.local->slot;
        struct task_instance instance = instance_of(node, time);
        for (size_t i = 0; i < tag_count; i++)
            tags_add(&slot->marker_tags, node, i == 0, true, &tags[i]);
        instance.has_metadata = tag_count > 0;
        instance.tags = tag_count ? tags_finish(slot->marker_tags, &slot->tree, node) : NULL;
        record_marker(&slot->rings, instance, time);
    }
    call_leave(&call);
}

void frame_record(struct interned_name *domain, struct stamp start, struct stamp end,
                  uint64_t imbalance)
{
    struct api_call call;
    if (!call_enter_to_begin(&call, KIND_FRAME))
        return;
    struct path_node *const node =
        counted_node(&call, &(struct node_key){domain, domain, NULL, start.clock, KIND_FRAME});
    if (node) {
        const struct task_instance instance = instance_of(node, start);
        seg_measures_add(&node->shared->measures, MEASURE_imbalance_ns, imbalance);
        record_if_slow(&call.local->slot->rings, &instance, end);
        record_instance(&call.local->slot->rings, &instance, end);
    }
    call_leave(&call);
}

static struct pending_start *newest_start(struct event_starts *starts)
{
    return starts->next > starts->oldest ? &starts->all[(starts->next - 1) % MAX_STARTS] : NULL;
}

static void record_event_duration(struct path_node *node, struct span_rings *rings,
                                  const struct pending_start *start, uint64_t end)
{
    if (!start->ticks)
        return;
    seg_store(node->shared->pending_events, seg_load_relaxed(node->shared->pending_events) - 1);
    const struct task_instance instance = instance_of(node, stamp_at(start->ticks));
    if (start->has_span && end == start->ticks)
        record_statistics(node, 0);
    else
        record_precounted(rings, &instance, stamp_at(end));
}

static void expire_oldest_start(struct path_node *node, struct span_rings *rings)
{
    const struct pending_start *const start =
        &node->events->all[node->events->oldest++ % MAX_STARTS];
    record_event_duration(node, rings, start, start->ticks);
}

/* The node's starts, or null. Any that an earlier thread of the slot left are expired first. */
static struct event_starts *starts_of(struct path_node *node, struct span_rings *rings)
{
    struct event_starts *const starts = node->events;
    const uint32_t serial = (uint32_t)(node->what >> 32);
    if (starts && starts->serial != serial) {
        while (newest_start(starts))
            expire_oldest_start(node, rings);
        starts->serial = serial;
        starts->has_overflowed = false;
    }
    return starts;
}

/* A start that is not counted is still pushed, so that its end closes nothing else. */
static void push_start(struct path_node *node, struct span_rings *rings, bool is_counted)
{
    if (!node->events && is_counted)
        node->events = memory_private(sizeof *node->events, PRIORITY_NORMAL);
    struct event_starts *const starts = starts_of(node, rings);
    if (!starts) {
        if (is_counted)
            record_marker(rings, instance_of(node, STAMP_NOW), STAMP_NOW);
        return;
    }
    /* An event that has never ended is probably an instant, which the timeline should show soon. */
    struct pending_start *const previous = newest_start(starts);
    if (previous && previous->ticks && !starts->has_ended) {
        previous->has_span = true;
        rings_add_span(rings, previous->ticks, 0, node->what, (struct span_links){0});
    }
    if (starts->next - starts->oldest == MAX_STARTS) {
        expire_oldest_start(node, rings);
        starts->has_overflowed = true;
    }
    const uint64_t ticks = is_counted ? ticks_now() : 0;
    starts->all[starts->next++ % MAX_STARTS] = (struct pending_start){.ticks = ticks};
    if (is_counted) {
        seg_increment(&node->shared->stats.count);
        seg_store(node->shared->pending_events, seg_load_relaxed(node->shared->pending_events) + 1);
        seg_store(node->shared->event_start, ticks);
    }
}

static void pop_start(struct path_node *node, struct span_rings *rings)
{
    struct event_starts *const starts = starts_of(node, rings);
    const struct pending_start *const start = starts ? newest_start(starts) : NULL;
    if (!start) {
        if (starts && starts->has_overflowed)
            node_warn(node, WARNING_DEPTH_LIMIT);
        return;
    }
    starts->next--;
    starts->has_ended = true;
    record_event_duration(node, rings, start, ticks_now());
    seg_store(node->shared->event_start, newest_start(starts) ? newest_start(starts)->ticks : 0);
}

/* The node of an event that this thread has started before, or null. */
static struct path_node *known_event(const struct thread_slot *slot,
                                     const struct interned_name *domain,
                                     const struct interned_name *name)
{
    const uint64_t attributes_hash = tree_attributes_hash(&(struct node_key){.kind = KIND_EVENT});
    return slot ? tree_find(&slot->tree, &tree_root, domain, name, attributes_hash) : NULL;
}

void event_start(struct interned_name *domain, struct interned_name *name)
{
    struct api_call call;
    if (!call_enter_to_begin(&call, KIND_EVENT))
        return;
    struct path_node *const counted =
        counted_node(&call, &(struct node_key){domain, name, .kind = KIND_EVENT});
    struct path_node *const node = counted ? counted : known_event(call_slot(&call), domain, name);
    if (node)
        push_start(node, &call.local->slot->rings, counted != NULL);
    call_leave(&call);
}

void event_end(struct interned_name *domain, struct interned_name *name)
{
    struct api_call call;
    if (!call_enter(&call))
        return;
    struct path_node *const node = known_event(call_slot(&call), domain, name);
    if (node)
        pop_start(node, &call.local->slot->rings);
    call_leave(&call);
}
