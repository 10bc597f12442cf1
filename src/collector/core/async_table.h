/*
 * The table of flights: open tasks that are on no stack, and that any thread may end.
 * It is split into stripes by key, each with its own lock, so threads seldom meet.
 *
 * With thousands in flight, cache misses are most of a call's cost. So a plain overlapped task uses
 * only a brief and its seg_open. Entries go by number, which gives both addresses at once.
 */
#pragma once

#include "collector/base/collector_state.h"
#include "collector/base/compiler.h"
#include "collector/base/stamp.h"
#include "collector/core/id_cache.h"
#include "collector/core/path_node.h"
#include "collector/core/record.h"
#include "collector/core/task_tags.h"

enum {
    FLIGHT_HEADS_LOG2 = 16,
    FLIGHT_HEADS = 1 << FLIGHT_HEADS_LOG2,
    FLIGHT_STRIPES = 16,
    FLIGHT_NEIGHBOURS = 64,
    FLIGHT_BLOCK_NUMBERS = SEG_ASYNC_BLOCK + 1 /* a power of two; the first is not used */
};

struct flight_key {
    const struct interned_name *domain;
    __itt_id id;
    enum kind kind;
};

/* Of an entry within its stripe. Zero is none. */
typedef uint32_t flight_number;

struct flight_brief {
    uint64_t d1, d2; /* of the id. ITT keeps `d3` zero, and a task that does not is not plain */
    struct path_node *plain_node; /* null once the entry's `struct flight` holds */
    flight_number chain;          /* the oldest flight of the next key, or the next free entry */
};

/* The rest of an entry, which flights_lock fills in. */
struct flight {
    struct flight_key key;
    flight_number younger, youngest; /* with the same key; `youngest` is kept by the oldest */
    struct task_instance instance;   /* its node is null if the flight is not counted */
    uint64_t frame_id;               /* a hash of a frame's id, which is not part of its key */
    /* These stay with the entry when it is reused. */
    struct seg_open *shown;
    _Atomic seg_offset *shown_metadata;
    struct task_tags *tags;
};

struct flight_entries {
    struct flight_brief briefs[SEG_ASYNC_BLOCK];
    struct flight flights[SEG_ASYNC_BLOCK];
    struct open_list list;
};

struct flight_block {
    struct flight_entries *own;
    struct seg_async_block *shared;
};

struct stripe {
    _Alignas(SEG_ALIGN) _Atomic bool locked;
    _Atomic bool given_up; /* its holder seems to have been unwound by a signal handler */
    _Atomic uint32_t open;
    flight_number free;
    uint32_t block_count, block_capacity;
    struct flight_block *blocks;
};

struct flight_table {
    struct stripe stripes[FLIGHT_STRIPES];
    _Alignas(SEG_ALIGN) _Atomic uint32_t made; /* entries, free or not */
    _Alignas(SEG_ALIGN) flight_number heads[FLIGHT_HEADS];
};

/* A key's place in the table, locked. */
struct flight_place {
    struct flight_table *table;
    struct stripe *stripe;
    flight_number *oldest; /* points at zero if no flight has the key */
    const struct flight_key *key;
};

/* Fails, and says why, if there is no table or its lock is never released. */
bool flights_lock(struct flight_place *place, const struct flight_key *key, enum warning *cause);

/* Adds the youngest flight of the key, for the caller to fill in. Fails, and says why, if full. */
struct flight *flights_add(const struct flight_place *place, enum warning *cause);

/* Makes a new flight count, and shows it to readers. */
void flight_start(struct flight *flight, struct path_node *node, uint64_t start,
                  enum stamp_source source, struct span_links links);

/* Removes the oldest flight of the key. Its fields stay valid until the place is unlocked. */
void flights_remove(const struct flight_place *place);

static ALWAYS_INLINE struct flight_brief *stripe_brief(const struct stripe *stripe, size_t number)
{
    return &stripe->blocks[number / FLIGHT_BLOCK_NUMBERS]
                .own->briefs[number % FLIGHT_BLOCK_NUMBERS - 1];
}

static ALWAYS_INLINE struct seg_open *stripe_shown(const struct stripe *stripe, size_t number)
{
    return &stripe->blocks[number / FLIGHT_BLOCK_NUMBERS]
                .shared->entries[number % FLIGHT_BLOCK_NUMBERS - 1];
}

/* Null for the number zero. */
static ALWAYS_INLINE struct flight *stripe_flight(const struct stripe *stripe, size_t number)
{
    return number ? &stripe->blocks[number / FLIGHT_BLOCK_NUMBERS]
                         .own->flights[number % FLIGHT_BLOCK_NUMBERS - 1]
                  : NULL;
}

/* For a place from flights_lock. Null if no flight has its key. */
static inline struct flight *flights_oldest(const struct flight_place *place)
{
    return stripe_flight(place->stripe, *place->oldest);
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

/* Moves a place that is locked along its chain, to its key. */
static ALWAYS_INLINE void flights_seek(struct flight_place *place)
{
    const struct flight_key *const key = place->key;
    for (flight_number number; (number = *place->oldest);) {
        struct flight_brief *const brief = stripe_brief(place->stripe, number);
        if (brief->d2 == key->id.d2 && brief->d1 == key->id.d1) {
            const struct flight_key *const other = &stripe_flight(place->stripe, number)->key;
            if (likely(brief->plain_node)
                    ? key->kind == KIND_OVERLAPPED && !key->id.d3 &&
                          brief->plain_node->key.domain == key->domain
                    : other->id.d3 == key->id.d3 && other->domain == key->domain &&
                          other->kind == key->kind)
                return;
        }
        place->oldest = &brief->chain;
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
static ALWAYS_INLINE flight_number flights_take(const struct flight_place *place,
                                                struct path_node *plain_node)
{
    struct stripe *const stripe = place->stripe;
    const flight_number number = stripe->free;
    struct flight_brief *const brief = stripe_brief(stripe, number);
    stripe->free = brief->chain;
    *brief = (struct flight_brief){place->key->id.d1, place->key->id.d2, plain_node, 0};
    seg_store(stripe->open, seg_own(stripe->open) + 1);
    return number;
}

static ALWAYS_INLINE void flight_show(struct seg_open *shown, const struct path_node *node,
                                      uint64_t start, struct span_links links)
{
    links_write(&shown->links, links);
    /* Release: a reader that sees the task (acquire in copy_open) sees a start no older. */
    seg_store(shown->start, start);
    seg_store(shown->what, node->what);
}

/* For a place that has room, and no flight with its key. */
static ALWAYS_INLINE void flights_add_plain(const struct flight_place *place,
                                            struct path_node *node, uint64_t start,
                                            struct span_links links)
{
    struct seg_open *const shown = stripe_shown(place->stripe, place->stripe->free);
    *place->oldest = flights_take(place, node);
    flight_show(shown, node, start, links);
}

/* Frees the oldest flight of the key, and puts `next` in its place. */
static ALWAYS_INLINE void flights_free(const struct flight_place *place, flight_number next)
{
    struct stripe *const stripe = place->stripe;
    const flight_number number = *place->oldest;
    struct seg_open *const shown = stripe_shown(stripe, number);
    stripe_brief(stripe, number)->chain = stripe->free;
    *place->oldest = next;
    stripe->free = number;
    seg_store(shown->what, 0);
    seg_store(stripe->open, seg_own(stripe->open) - 1);
}

/* Whether this process, or one that it was forked from, has had any flight. */
bool flights_were_used(void);
