/*
 * The plain task_begin_overlapped and task_end_overlapped: a known path, a new id, no metadata, and
 * a stripe that is free. Anything else goes to overlapped.c, untouched.
 *
 * Both read the clock before they touch the table, or the reading would wait for every cache miss
 * there. So the begin's own work counts in the task's duration.
 */
#include "collector/base/collector_state.h"
#include "collector/base/compiler.h"
#include "collector/base/local_state.h"
#include "collector/base/stamp.h"
#include "collector/core/api_call.h"
#include "collector/core/async_table.h"
#include "collector/core/fast_record.h"
#include "collector/core/id_cache.h"
#include "collector/core/name_table.h"
#include "collector/core/path_node.h"
#include "collector/core/path_tree.h"
#include "collector/core/record.h"
#include "collector/core/thread_slot.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/overlapped.h"

/* Word by word: a wider load of an id that the caller has just stored would wait for the stores. */
static ALWAYS_INLINE struct flight_key plain_key(const struct interned_name *domain,
                                                 const __itt_id *id)
{
    const volatile __itt_id *const words = id;
    return (struct flight_key){domain, {words->d1, words->d2, 0}, KIND_OVERLAPPED};
}

static ALWAYS_INLINE bool try_begin(const struct local_state *local, struct interned_name *domain,
                                    const __itt_id *id, uint64_t parent_id,
                                    const struct interned_name *name)
{
    struct id_cache *const cache = seg_load(collector->ids);
    struct flight_table *const table = seg_load(collector->flights);
    if (unlikely(local->fast_epoch != seg_own(collector->counting_epoch) || domain->hidden ||
                 !cache || !table))
        return false;

    const struct flight_key key = plain_key(domain, id);
    struct flight_place place = flights_head(table, &key);
    __builtin_prefetch(place.oldest, 1);
    const uint64_t start = ticks_now();

    const struct parent named =
        parent_id ? stack_find_parent(&local->slot->stack, parent_id) : (struct parent){0};
    const struct node_key rest = {.link = tree_link(&tree_root, named.node),
                                  .kind = KIND_OVERLAPPED};
    struct path_node *const node =
        tree_find(&local->slot->tree, &tree_root, domain, name, tree_variant(&rest));
    if (unlikely(!node || !flights_try_lock(&place)))
        return false;

    const bool is_plain = !*place.oldest && flights_have_room(&place);
    if (likely(is_plain)) {
        const uint64_t hash = id_hash(id);
        const struct span_links links =
            ids_links(hash, parent_id, named.trace_id, (struct span_links){0});
        flights_add_plain(&place, node, start, links);
        ids_remember(cache, hash, node, start, links.trace_id);
    }
    flights_unlock(&place);
    return is_plain;
}

static NEVER_INLINE bool try_begin_linked(const struct local_state *local,
                                          struct interned_name *domain, const __itt_id *id,
                                          const __itt_id *parent, const struct interned_name *name)
{
    return try_begin(local, domain, id, id_hash(parent), name);
}

void fast_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                __itt_string_handle *name)
{
    struct local_state *const local = local_static();
    struct interned_name *const known = domain ? NAME_IN(domain) : NULL;
    if (likely(known && name && !local->busy && !id.d3 && (id.d1 | id.d2))) {
        local_set_busy(local, true);
        const bool done = likely(id_is_null(&parent))
                              ? try_begin(local, known, &id, 0, NAME_IN(name))
                              : try_begin_linked(local, known, &id, &parent, NAME_IN(name));
        local_set_busy(local, false);
        if (likely(done))
            return;
    }
    overlapped_begin(domain, &id, &parent, name);
}

static ALWAYS_INLINE bool try_record(struct thread_slot *slot, const struct flight_place *place,
                                     uint64_t end)
{
    if (unlikely(!*place->oldest))
        return false;
    const struct flight_brief *const brief = stripe_brief(place->stripe, *place->oldest);
    const struct seg_open *const shown = stripe_shown(place->stripe, *place->oldest);
    const struct path_node *node = brief->plain_node;
    if (unlikely(!node))
        return false;

    const uint64_t what = seg_own(shown->what), start = seg_own(shown->start);
    if (what >> 32 != slot->tree.serial)
        node = tree_find(&slot->tree, &tree_root, node->key.domain, node->key.name,
                         tree_variant(&node->key));
    struct fast_record record;
    if (unlikely(!node || !fast_record_find_bucket(&record, node) ||
                 !fast_record_find_ring(&record, &slot->rings, start, end) || !record.ring->links))
        return false;
    const uint64_t flag = record_links(&slot->rings, record.ring, links_read(&shown->links));
    slot->rings.spill.has_async = true;
    flights_free(place, brief->chain);
    fast_record_commit(&record, what >> 32 << 32 | (uint32_t)node->what | flag);
    return true;
}

static ALWAYS_INLINE bool try_end(const struct local_state *local, const struct flight_key *key)
{
    struct flight_table *const table = seg_load(collector->flights);
    if (unlikely(local->fast_epoch != seg_own(collector->epoch) || !table))
        return false;
    struct flight_place place = flights_head(table, key);
    __builtin_prefetch(place.oldest, 1);
    const uint64_t end = ticks_now();
    if (unlikely(!flights_try_lock(&place)))
        return false;
    const bool done = try_record(local->slot, &place, end);
    flights_unlock(&place);
    return done;
}

void fast_task_end_overlapped(const __itt_domain *domain, __itt_id id)
{
    struct local_state *const local = local_static();
    const struct interned_name *const known = domain ? NAME_IN(domain) : NULL;
    if (likely(known && !id.d3 && !local->busy)) {
        local_set_busy(local, true);
        const struct flight_key key = plain_key(known, &id);
        const bool done = try_end(local, &key);
        local_set_busy(local, false);
        if (likely(done))
            return;
    }
    overlapped_end(domain, &id);
}
