/*
 * The table of flights: open tasks that are on no stack, and that any thread may end.
 * It is split into stripes by key, each with its own lock, so threads seldom meet.
 */
#pragma once

#include "collector/base/clock.h"
#include "collector/base/compiler.h"
#include "collector/base/live.h"
#include "collector/state/ids.h"
#include "collector/state/node.h"
#include "collector/state/record.h"
#include "collector/state/tags.h"

enum {
    FLIGHT_HEADS_LOG2 = 15,
    FLIGHT_HEADS = 1 << FLIGHT_HEADS_LOG2,
    FLIGHT_STRIPES = 16,
    FLIGHT_NEIGHBOURS = 64
};

struct flight_key {
    const struct name *domain;
    __itt_id id;
    enum kind kind;
};

/* A plain overlapped task uses only the first cache line. flights_lock fills in the rest. */
struct flight {
    _Alignas(SEG_ALIGN) struct flight_key key;
    struct flight *chain;    /* the oldest flight of the next key */
    struct node *plain_node; /* null once the rest holds */
    struct seg_open *shown;  /* it stays with the entry when that is reused, as do the last two */

    struct flight *younger, *youngest; /* with the same key; `youngest` is kept by the oldest */
    struct instance instance;          /* its node is null if the flight is not counted */
    uint64_t frame_id;                 /* a hash of a frame's id, which is not part of its key */
    _Atomic seg_offset *shown_metadata;
    struct tags *tags;
};

struct stripe {
    _Alignas(SEG_ALIGN) _Atomic bool locked;
    _Atomic bool given_up; /* its holder seems to have been unwound by a signal handler */
    _Atomic uint32_t open;
    struct flight *free;
};

struct flight_table {
    struct stripe stripes[FLIGHT_STRIPES];
    _Alignas(SEG_ALIGN) _Atomic uint32_t made; /* entries, free or not */
    _Alignas(SEG_ALIGN) struct flight *heads[FLIGHT_HEADS];
};

/* A key's place in the table, locked. */
struct flight_place {
    struct flight_table *table;
    struct stripe *stripe;
    struct flight **oldest; /* points at null if no flight has the key */
    const struct flight_key *key;
};

/* Fails, and says why, if there is no table or its lock is never released. */
bool flights_lock(struct flight_place *place, const struct flight_key *key, enum warning *cause);

/* Adds the youngest flight of the key, for the caller to fill in. Fails, and says why, if full. */
struct flight *flights_add(const struct flight_place *place, enum warning *cause);

/* Makes a new flight count, and shows it to readers. */
void flight_start(struct flight *flight, struct node *node, uint64_t start,
                  enum stamp_source source, struct kin kin);

/* Removes the oldest flight of the key. Its fields stay valid until the place is unlocked. */
void flights_remove(const struct flight_place *place);

/* Word by word: a wider load of an id that the caller has just stored would wait for the stores. */
static ALWAYS_INLINE struct flight_key flight_key_make(const struct name *domain,
                                                       const __itt_id *id, enum kind kind)
{
    const volatile __itt_id *const words = id;
    return (struct flight_key){domain, {words->d1, words->d2, words->d3}, kind};
}

static ALWAYS_INLINE bool stripe_try_lock(struct stripe *stripe)
{
    return !atomic_exchange_explicit(&stripe->locked, true, memory_order_acquire);
}

/* Consecutive ids get neighbouring heads, so that thousands in flight touch few cache lines. */
static ALWAYS_INLINE struct flight_place flights_head(struct flight_table *table,
                                                      const struct flight_key *key)
{
    const __itt_id group = {key->id.d1, key->id.d2 / FLIGHT_HEADS, key->id.d3};
    const uint64_t first = (id_mix(&group) + key->domain->hash) >> (64 - FLIGHT_HEADS_LOG2);
    const size_t index = (first + key->id.d2) % FLIGHT_HEADS;
    return (struct flight_place){table, &table->stripes[index / FLIGHT_NEIGHBOURS % FLIGHT_STRIPES],
                                 &table->heads[index], key};
}

/* Moves a place that has just been locked along its chain, to its key. */
static ALWAYS_INLINE void flights_seek(struct flight_place *place)
{
    const struct flight_key *const a = place->key;
    for (; *place->oldest; place->oldest = &(*place->oldest)->chain) {
        const struct flight_key *const b = &(*place->oldest)->key;
        if (a->id.d2 == b->id.d2 && a->id.d1 == b->id.d1 && a->id.d3 == b->id.d3 &&
            a->domain == b->domain && a->kind == b->kind)
            return;
    }
}

/* Locks a place from flights_head, without waiting. Its flight may be a plain one. */
static ALWAYS_INLINE bool flights_try_lock(struct flight_place *place)
{
    if (unlikely(!stripe_try_lock(place->stripe)))
        return false;
    flights_seek(place);
    return true;
}

static ALWAYS_INLINE void flights_unlock(const struct flight_place *place)
{
    if (unlikely(seg_own(place->stripe->given_up)))
        seg_store(place->stripe->given_up, false);
    atomic_store_explicit(&place->stripe->locked, false, memory_order_release);
}

/* Whether a flight may be added without counting the flights of other stripes. */
static ALWAYS_INLINE bool flights_have_room(const struct flight_place *place)
{
    return place->stripe->free && seg_own(place->table->made) <= LIMIT_OVERLAPPED;
}

/* Takes an entry of a stripe that has room, for the place's key. */
static ALWAYS_INLINE struct flight *flights_take(const struct flight_place *place)
{
    struct stripe *const stripe = place->stripe;
    struct flight *const flight = stripe->free;
    stripe->free = flight->chain;
    seg_store(stripe->open, seg_own(stripe->open) + 1);
    flight->key = *place->key;
    flight->chain = NULL;
    return flight;
}

static ALWAYS_INLINE void flight_show(const struct flight *flight, const struct node *node,
                                      uint64_t start, struct kin kin)
{
    kin_write(&flight->shown->kin, kin);
    /* Release: a reader that sees the task (acquire in copy_open) sees a start no older. */
    seg_store(flight->shown->start, start);
    seg_store(flight->shown->what, node->what);
}

/* For a place that has room, and no flight with its key. */
static ALWAYS_INLINE void flights_add_plain(const struct flight_place *place, struct node *node,
                                            uint64_t start, struct kin kin)
{
    struct flight *const flight = *place->oldest = flights_take(place);
    flight->plain_node = node;
    flight_show(flight, node, start, kin);
}

/* Frees the oldest flight of the key, and puts `next` in its place. */
static ALWAYS_INLINE void flights_free(const struct flight_place *place, struct flight *next)
{
    struct stripe *const stripe = place->stripe;
    struct flight *const flight = *place->oldest;
    *place->oldest = next;
    seg_store(flight->shown->what, 0);
    flight->chain = stripe->free;
    stripe->free = flight;
    seg_store(stripe->open, seg_own(stripe->open) - 1);
}
