/* What is counted in the call that begins it: markers, submitted frames and events. */
#include "collector/base/collector_state.h"
#include "collector/base/stamp.h"
#include "collector/core/api_call.h"
#include "collector/core/events.h"
#include "collector/core/name_table.h"
#include "collector/core/path_node.h"
#include "collector/core/path_tree.h"
#include "collector/core/record.h"
#include "collector/core/thread_slot.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/runtimes/openmp_imbalance.h"

#define EVENT_DOMAIN "(events)"

/* ITT's __itt_err. */
enum { BAD_EVENT = -1 };

/* The calling thread's node for something outside its stack; null if it is not to be counted. */
static struct path_node *node_for(const struct api_call *call, const struct node_key *key)
{
    struct thread_slot *const slot = call_slot(call);
    if (!call_counts(call, key->domain))
        return NULL;
    if (!slot) {
        collector_drop(key->kind, slots_shortage());
        return NULL;
    }
    return tree_node(&slot->tree, &tree_root, key);
}

static struct task_instance instance_of(const struct api_call *call, struct path_node *node,
                                        struct stamp start)
{
    return (struct task_instance){.node = node,
                                  .start = stamp_on(start, node->key.clock),
                                  .origin = call->local->slot->tree.serial,
                                  .start_source = start.source};
}

static void record_whole(const struct node_key *key, struct stamp start, struct stamp end)
{
    struct api_call call;
    if (!call_enter(&call)) {
        call_drop_interrupted(key->kind);
        return;
    }
    struct path_node *const node = node_for(&call, key);
    if (key->kind == KIND_FRAME)
        imbalance_give(&call, key->name, start.value, node);
    if (node) {
        const struct task_instance instance = instance_of(&call, node, start);
        /* Converting the same stamp twice would not give the same number. */
        if (key->kind == KIND_MARKER)
            end = (struct stamp){instance.start, node->key.clock,
                                 end.source == STAMP_NOW ? STAMP_READ : end.source};
        else
            record_if_slow(&call.local->slot->rings, &instance, end);
        record_instance(&call.local->slot->rings, &instance, end);
    }
    call_leave(&call);
}

static void record_marker(const __itt_domain *domain, const __itt_string_handle *name,
                          struct stamp time)
{
    const struct node_key key = {.domain = name_of_domain(domain),
                                 .name = name_of_string(name),
                                 .clock = time.clock,
                                 .kind = KIND_MARKER};
    record_whole(&key, time, time);
}

void call_marker(const __itt_domain *domain, __itt_id id, __itt_string_handle *name,
                 __itt_scope scope)
{
    (void)id, (void)scope;
    record_marker(domain, name, STAMP_LATER);
}

void call_marker_ex(const __itt_domain *domain, __itt_clock_domain *clock, __itt_timestamp time,
                    __itt_id id, __itt_string_handle *name, __itt_scope scope)
{
    (void)id, (void)scope;
    record_marker(domain, name, stamp_given(clock, time));
}

void call_frame_submit_v3(const __itt_domain *domain, __itt_id *id, __itt_timestamp begin,
                          __itt_timestamp end)
{
    (void)id;
    struct interned_name *const name = name_of_domain(domain);
    record_whole(&(struct node_key){.domain = name, .name = name, .kind = KIND_FRAME},
                 stamp_given(NULL, begin),
                 end == __itt_timestamp_none ? stamp_now() : stamp_given(NULL, end));
}

static struct node_key event_key(__itt_event event)
{
    return (struct node_key){.domain = name_of_domain_text(EVENT_DOMAIN),
                             .name = name_of_event(event),
                             .kind = KIND_EVENT};
}

/* The node of an event that this thread has started before, or null. */
static struct path_node *started_node(const struct api_call *call, const struct node_key *key)
{
    const struct thread_slot *const slot = call_slot(call);
    return slot ? tree_find(&slot->tree, &tree_root, key->domain, key->name, tree_variant(key))
                : NULL;
}

int call_event_start(__itt_event event)
{
    struct api_call call;
    const struct node_key key = event_key(event);
    if (!key.name)
        return BAD_EVENT;
    if (!call_enter(&call)) {
        call_drop_interrupted(KIND_EVENT);
        return 0;
    }
    struct path_node *const counted = node_for(&call, &key);
    struct path_node *const node = counted ? counted : started_node(&call, &key);
    if (node)
        events_start(node, &call.local->slot->rings, counted != NULL);
    call_leave(&call);
    return 0;
}

int call_event_end(__itt_event event)
{
    struct api_call call;
    const struct node_key key = event_key(event);
    if (!key.name)
        return BAD_EVENT;
    if (!call_enter(&call))
        return 0;
    struct path_node *const node = started_node(&call, &key);
    if (node)
        events_end(node, &call.local->slot->rings);
    call_leave(&call);
    return 0;
}
