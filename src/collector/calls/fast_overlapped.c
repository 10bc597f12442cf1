/*
 * The plain task_begin_overlapped and task_end_overlapped: a known path, a new id, no parent, no
 * metadata, and a stripe that is free. Anything else goes to overlapped.c, untouched.
 *
 * Both read the clock first. After the table, the reading would wait for every cache miss there.
 */
#include "collector/base/clock.h"
#include "collector/base/compiler.h"
#include "collector/base/live.h"
#include "collector/base/local.h"
#include "collector/calls/call.h"
#include "collector/calls/list.h"
#include "collector/state/fast_record.h"
#include "collector/state/flights.h"
#include "collector/state/ids.h"
#include "collector/state/names.h"
#include "collector/state/node.h"
#include "collector/state/record.h"
#include "collector/state/slot.h"
#include "collector/state/tree.h"

static ALWAYS_INLINE struct node *find_node(const struct slot *slot, struct name *domain,
                                            const struct name *name)
{
    return tree_find(&slot->tree, &tree_root, domain, name,
                     tree_variant(&(struct node_key){.kind = KIND_OVERLAPPED}));
}

static ALWAYS_INLINE bool try_begin(const struct local *local, struct name *domain,
                                    const __itt_id *id, const struct name *name)
{
    struct id_cache *const cache = seg_load(live->ids);
    if (unlikely(local->fast_epoch != seg_own(live->counting_epoch) || domain->hidden || !cache))
        return false;

    const uint64_t start = ticks_now();
    const struct flight_key key = {domain, *id, KIND_OVERLAPPED};
    struct node *const node = find_node(local->slot, domain, name);
    struct flight_place place;
    if (unlikely(!node || !flights_try_lock(&place, &key)))
        return false;

    const bool is_plain = !*place.oldest && flights_have_room(&place);
    if (likely(is_plain)) {
        ids_remember(cache, id_hash(id), node, start, 0);
        flight_start(flights_take(&place), node, start, STAMP_NOW,
                     ids_kin(id_hash(id), 0, 0, (struct kin){0}));
    }
    flights_unlock(&place);
    return is_plain;
}

void fast_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                __itt_string_handle *name)
{
    struct local *const local = local_static();
    struct name *const known = domain ? NAME_IN(domain) : NULL;
    if (likely(known && name && !local->busy && !id_is_null(&id) && id_is_null(&parent))) {
        local_set_busy(local, true);
        const bool done = try_begin(local, known, &id, NAME_IN(name));
        local_set_busy(local, false);
        if (likely(done))
            return;
    }
    call_task_begin_overlapped(domain, id, parent, name);
}

static ALWAYS_INLINE bool try_record(struct slot *slot, const struct flight_place *place,
                                     uint64_t end)
{
    const struct instance *const instance = *place->oldest ? &(*place->oldest)->instance : NULL;
    if (unlikely(!instance || !instance->node || instance->tags ||
                 instance->start_source != STAMP_NOW))
        return false;

    const struct node *node = instance->node;
    if (instance->origin != slot->tree.serial)
        node = tree_find(&slot->tree, &tree_root, node->key.domain, node->key.name,
                         tree_variant(&node->key));
    struct fast_record record;
    if (unlikely(!node || !fast_record_find_bucket(&record, node) ||
                 !fast_record_find_ring(&record, &slot->rings, instance->start, end) ||
                 !record.ring->kins))
        return false;
    flights_remove(place);
    fast_record_commit(&record, (uint64_t)instance->origin << 32 | (uint32_t)node->what |
                                    record_kin(&slot->rings, record.ring, instance->kin));
    return true;
}

static ALWAYS_INLINE bool try_end(const struct local *local, const struct flight_key *key)
{
    const uint64_t end = ticks_now();
    struct flight_place place;
    if (unlikely(local->fast_epoch != seg_own(live->epoch) || !flights_try_lock(&place, key)))
        return false;
    const bool done = try_record(local->slot, &place, end);
    flights_unlock(&place);
    return done;
}

void fast_task_end_overlapped(const __itt_domain *domain, __itt_id id)
{
    struct local *const local = local_static();
    const struct name *const known = domain ? NAME_IN(domain) : NULL;
    if (likely(known && !local->busy)) {
        local_set_busy(local, true);
        const bool done = try_end(local, &(struct flight_key){known, id, KIND_OVERLAPPED});
        local_set_busy(local, false);
        if (likely(done))
            return;
    }
    call_task_end_overlapped(domain, id);
}
