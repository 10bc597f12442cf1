/*
 * The plain task_begin_overlapped and task_end_overlapped: a known path, a new id, no parent, no
 * metadata, and a stripe that is free. Anything else goes to overlapped.c, untouched.
 *
 * Both read the clock first. After the table, the reading would wait for every cache miss there.
 */
#include "collector/call.h"
#include "collector/fast.h"
#include "collector/flights.h"
#include "collector/ids.h"

static ALWAYS_INLINE struct node *find_node(const struct thread *thread, struct name *domain,
                                            const struct name *name)
{
    return tree_find(&thread->tree, &tree_root, domain, name,
                     tree_variant(&(struct node_key){.kind = KIND_OVERLAPPED}));
}

static ALWAYS_INLINE bool try_begin(const struct self *self, struct name *domain,
                                    const __itt_id *id, const struct name *name)
{
    if (unlikely(self->fast_epoch != seg_own(live->counting_epoch) || domain->hidden ||
                 !seg_own(live->ids)))
        return false;

    const uint64_t start = tsc_read();
    const struct flight_key key = {domain, *id, KIND_OVERLAPPED};
    struct node *const node = find_node(self->thread, domain, name);
    struct flight_place place;
    if (unlikely(!node || !flights_try_lock(&place, &key)))
        return false;

    const bool is_plain = !*place.oldest && flights_have_room(&place);
    if (likely(is_plain)) {
        ids_remember(id_hash(id), node);
        flight_start(flights_take(&place), node, start, STAMP_NOW);
    }
    flights_unlock(&place);
    return is_plain;
}

void fast_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                __itt_string_handle *name)
{
    struct self *const self = self_static();
    struct name *const known = domain ? NAME_IN(domain) : NULL;
    if (likely(known && name && !self->busy && !id_is_null(&id) && id_is_null(&parent))) {
        self_set_busy(self, true);
        const bool done = try_begin(self, known, &id, NAME_IN(name));
        self_set_busy(self, false);
        if (likely(done))
            return;
    }
    call_task_begin_overlapped(domain, id, parent, name);
}

static ALWAYS_INLINE bool try_land(struct thread *thread, const struct flight_place *place,
                                   uint64_t end)
{
    const struct instance *const instance = *place->oldest ? &(*place->oldest)->instance : NULL;
    if (unlikely(!instance || !instance->node || instance->note ||
                 instance->start_source != STAMP_NOW))
        return false;

    const struct node *node = instance->node;
    if (instance->origin != thread->tree.serial)
        node = tree_find(&thread->tree, &tree_root, node->key.domain, node->key.name,
                         tree_variant(&node->key));
    struct fast_record record;
    if (unlikely(!node || !fast_record_find_bucket(&record, node) ||
                 !fast_record_find_ring(&record, &thread->rings, instance->start, end)))
        return false;
    flights_remove(place);
    fast_record_commit(&record, (uint64_t)instance->origin << 32 | node->offset);
    return true;
}

static ALWAYS_INLINE bool try_end(const struct self *self, const struct flight_key *key)
{
    const uint64_t end = tsc_read();
    struct flight_place place;
    if (unlikely(self->fast_epoch != seg_own(live->epoch) || !flights_try_lock(&place, key)))
        return false;
    const bool done = try_land(self->thread, &place, end);
    flights_unlock(&place);
    return done;
}

void fast_task_end_overlapped(const __itt_domain *domain, __itt_id id)
{
    struct self *const self = self_static();
    const struct name *const known = domain ? NAME_IN(domain) : NULL;
    if (likely(known && !self->busy)) {
        self_set_busy(self, true);
        const bool done = try_end(self, &(struct flight_key){known, id, KIND_OVERLAPPED});
        self_set_busy(self, false);
        if (likely(done))
            return;
    }
    call_task_end_overlapped(domain, id);
}
