/* Overlapped tasks, regions and frames. Each counts on the thread that ends it. */
#include "collector/sources/itt/overlapped.h"

#include "collector/base/collector_state.h"
#include "collector/base/stamp.h"
#include "collector/core/api_call.h"
#include "collector/core/async_table.h"
#include "collector/core/id_cache.h"
#include "collector/core/name_table.h"
#include "collector/core/path_node.h"
#include "collector/core/path_tree.h"
#include "collector/core/record.h"
#include "collector/core/task_stack.h"
#include "collector/core/thread_slot.h"
#include "collector/sources/itt/entry_points.h"

struct begin {
    struct flight_key key;
    struct interned_name *domain, *name;
    uint64_t id, parent_id, frame_id; /* hashes */
};

static void end_oldest(struct thread_slot *slot, const struct flight_place *place, struct stamp end)
{
    struct task_instance *const instance = &flights_oldest(place)->instance;
    if (!instance->node || !slot) {
        if (instance->node)
            collector_drop(place->key->kind, slots_shortage());
        flights_remove(place);
        return;
    }
    if (end.source == STAMP_NOW)
        end = stamp_now();
    if (instance->origin != slot->tree.serial) {
        const struct stamp start = {instance->start, instance->node->key.clock, STAMP_READ};
        instance->node = tree_node(&slot->tree, &tree_root, &instance->node->key);
        instance->start = stamp_on(start, instance->node->key.clock);
    }
    if (instance->tags)
        tags_finish(instance->tags, &slot->tree, instance->node);
    record_if_slow(&slot->rings, instance, end);
    flights_remove(place);
    record_instance(&slot->rings, instance, end);
}

static struct path_node *node_for(struct thread_slot *slot, const struct begin *begin,
                                  struct parent named, uint32_t clock)
{
    const struct node_key key = {
        .domain = begin->domain,
        .name = begin->name,
        .link = tree_link(&tree_root, named.node),
        .clock = clock,
        .kind = begin->key.kind,
    };
    return tree_node(&slot->tree, &tree_root, &key);
}

static void start_flight(struct flight *flight, const struct begin *begin, struct path_node *node,
                         uint64_t trace_id, struct stamp start)
{
    const struct span_links links =
        ids_links(begin->id, begin->parent_id, trace_id, (struct span_links){0});
    struct id_cache *const cache = begin->id ? ids_get_cache() : NULL;
    flight_start(flight, node, stamp_on(start, node->key.clock), start.source, links);
    if (cache)
        ids_remember(cache, begin->id, node, flight->instance.start, links.trace_id);
}

/* A flight that is not counted has a null `node`, but needs an entry for its end to find. */
static bool add_flight(const struct flight_place *place, const struct begin *begin,
                       struct path_node *node, uint64_t trace_id, struct stamp start,
                       enum warning *cause)
{
    if (*place->oldest && node && begin->key.kind == KIND_OVERLAPPED)
        node_warn(node, WARNING_DUPLICATE_ID);
    /* ITT ignores the begin of a region that is open already. */
    if (*place->oldest && begin->key.kind == KIND_REGION && !id_is_null(&begin->key.id))
        return true;

    struct flight *const flight = flights_add(place, cause);
    if (!flight)
        return false;
    flight->frame_id = begin->frame_id;
    flight->instance = (struct task_instance){0};
    if (node)
        start_flight(flight, begin, node, trace_id, start);
    return true;
}

/* A domain has one frame open. Returns whether the new one is only a repeat of it. */
static bool end_last_frame(struct thread_slot *slot, struct flight_place *place, uint64_t frame_id)
{
    const struct flight *const open = flights_oldest(place);
    if (!open)
        return false;
    if (frame_id && frame_id == open->frame_id)
        return true;
    end_oldest(slot, place, stamp_now());
    flights_seek(place);
    return false;
}

static void begin_on(const struct api_call *call, const struct begin *begin, struct stamp start)
{
    struct thread_slot *const slot = call_slot(call);
    if (!seg_own(collector->epoch) || begin->domain->hidden)
        return;

    const enum kind kind = begin->key.kind;
    const bool counts = call_counts(call, begin->domain);
    if (kind == KIND_OVERLAPPED && id_is_null(&begin->key.id)) {
        if (counts)
            collector_drop(kind, WARNING_MISSING_ID);
        return;
    }
    if (counts && !slot)
        collector_drop(kind, slots_shortage());

    const struct parent named =
        slot ? stack_find_parent(&slot->stack, begin->parent_id) : (struct parent){0};
    struct path_node *const node =
        counts && slot ? node_for(slot, begin, named, start.clock) : NULL;
    struct flight_place place;
    enum warning cause;
    bool placed = flights_lock(&place, &begin->key, &cause);
    if (placed) {
        if (kind != KIND_FRAME || !end_last_frame(slot, &place, begin->frame_id))
            placed = add_flight(&place, begin, node, named.trace_id, start, &cause);
        flights_unlock(&place);
    }
    if (!placed && node)
        collector_drop(kind, cause);
}

static void begin_flight(enum kind kind, const __itt_domain *domain, const __itt_id *id,
                         const __itt_id *parent, const __itt_string_handle *name,
                         struct stamp start)
{
    struct api_call call;
    if (!call_enter(&call)) {
        call_drop_interrupted(kind);
        return;
    }
    struct begin begin = {.domain = name_of_domain(domain), .parent_id = id_hash(parent)};
    const bool is_frame = kind == KIND_FRAME;
    begin.key = (struct flight_key){begin.domain, is_frame ? __itt_null : *id, kind};
    begin.name = is_frame ? begin.domain : name_of_string(name);
    begin.id = id_hash(&begin.key.id);
    begin.frame_id = is_frame ? id_hash(id) : 0;
    begin_on(&call, &begin, start);
    call_leave(&call);
}

static void end_on(const struct api_call *call, const struct flight_key *key, uint64_t frame_id,
                   struct stamp end)
{
    struct thread_slot *const slot = call_slot(call);
    if (!seg_own(collector->epoch) || key->domain->hidden)
        return;

    struct flight_place place;
    enum warning cause;
    if (!flights_lock(&place, key, &cause)) {
        collector_warn(cause);
        return;
    }
    const struct flight *const open = flights_oldest(&place);
    if (open && (!frame_id || !open->frame_id || frame_id == open->frame_id))
        end_oldest(slot, &place, end);
    else if (key->kind == KIND_OVERLAPPED && !seg_own(collector->has_skipped_flights) &&
             call_counts(call, key->domain))
        collector_warn(WARNING_UNMATCHED_END);
    flights_unlock(&place);
}

static void end_flight(enum kind kind, const __itt_domain *domain, const __itt_id *id,
                       struct stamp end)
{
    struct api_call call;
    if (!call_enter(&call))
        return;
    const bool is_frame = kind == KIND_FRAME;
    const struct flight_key key = {name_of_domain(domain), is_frame ? __itt_null : *id, kind};
    end_on(&call, &key, is_frame ? id_hash(id) : 0, end);
    call_leave(&call);
}

void overlapped_begin(const __itt_domain *domain, const __itt_id *id, const __itt_id *parent,
                      const __itt_string_handle *name)
{
    begin_flight(KIND_OVERLAPPED, domain, id, parent, name, STAMP_LATER);
}

void overlapped_end(const __itt_domain *domain, const __itt_id *id)
{
    end_flight(KIND_OVERLAPPED, domain, id, STAMP_LATER);
}

void call_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                __itt_string_handle *name)
{
    overlapped_begin(domain, &id, &parent, name);
}

void call_task_end_overlapped(const __itt_domain *domain, __itt_id id)
{
    overlapped_end(domain, &id);
}

void call_task_begin_overlapped_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                                   __itt_timestamp time, __itt_id id, __itt_id parent,
                                   __itt_string_handle *name)
{
    begin_flight(KIND_OVERLAPPED, domain, &id, &parent, name, stamp_given(clock, time));
}

void call_task_end_overlapped_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                                 __itt_timestamp time, __itt_id id)
{
    end_flight(KIND_OVERLAPPED, domain, &id, stamp_given(clock, time));
}

void call_region_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                       __itt_string_handle *name)
{
    begin_flight(KIND_REGION, domain, &id, &parent, name, STAMP_LATER);
}

void call_region_end(const __itt_domain *domain, __itt_id id)
{
    end_flight(KIND_REGION, domain, &id, STAMP_LATER);
}

void call_frame_begin_v3(const __itt_domain *domain, __itt_id *id)
{
    begin_flight(KIND_FRAME, domain, id ? id : &__itt_null, &__itt_null, NULL, STAMP_LATER);
}

void call_frame_end_v3(const __itt_domain *domain, __itt_id *id)
{
    end_flight(KIND_FRAME, domain, id ? id : &__itt_null, STAMP_LATER);
}
