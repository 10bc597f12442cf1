#include "collector/flights.h"

#include "collector/process.h"

enum {
    HEADS = LIMIT_OVERLAPPED / 2,
    STRIPES = 16,
    HEADS_IN_A_RUN = 64,
    SPINS = 200,
    NAPS = 10000,
    NAP_NS = 50000
};

struct stripe {
    _Alignas(SEG_ALIGN) _Atomic bool locked;
    _Atomic bool given_up; /* its holder seems to have been unwound by a signal handler */
    struct flight *free;
};

struct flight_table {
    struct stripe stripes[STRIPES];
    struct flight *heads[HEADS];
};

static struct flight_table *table_get(void)
{
    struct flight_table *table = seg_load(live->flights);
    if (likely(table))
        return table;
    struct flight_table *const fresh = memory_private(sizeof *fresh, NEED_VITAL);
    return !fresh || atomic_compare_exchange_strong(&live->flights, &table, fresh) ? fresh : table;
}

static bool try_lock(struct stripe *stripe)
{
    return !atomic_exchange_explicit(&stripe->locked, true, memory_order_acquire);
}

/*
 * Blocking signals would cost more than the whole call, so a holder can be suspended or unwound.
 * The wait is therefore bounded, and sleeps, so that a holder of lower priority gets to run.
 */
static __attribute__((noinline)) bool wait_for_lock(struct stripe *stripe)
{
    for (int spin = 0; spin < SPINS; spin++)
        if (!seg_own(stripe->locked) && try_lock(stripe))
            return true;

    int cancel_state;
    bool taken = false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (int nap = 0; nap < NAPS && !taken && !stripe->given_up; nap++) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        taken = try_lock(stripe);
    }
    pthread_setcancelstate(cancel_state, NULL);
    stripe->given_up = !taken;
    return taken;
}

static bool same_key(const struct flight_key *a, const struct flight_key *b)
{
    return a->id.d1 == b->id.d1 && a->id.d2 == b->id.d2 && a->id.d3 == b->id.d3 &&
           a->domain == b->domain && a->kind == b->kind;
}

/* Ids from a counter land side by side, so that thousands in flight still suit the cache. */
static size_t index_of(const struct flight_key *key)
{
    const __itt_id *const id = &key->id;
    return (hash_mix(hash_mix(key->domain->hash + id->d3, id->d1), id->d2 / HEADS) + id->d2) %
           HEADS;
}

bool flights_lock(struct flight_place *place, const struct flight_key *key, enum warning *cause)
{
    struct flight_table *const table = table_get();
    *cause = table ? WARNING_INTERRUPTED : WARNING_MEMORY_LIMIT;
    if (!table)
        return false;

    const size_t index = index_of(key);
    place->stripe = &table->stripes[index / HEADS_IN_A_RUN % STRIPES];
    if (!try_lock(place->stripe) && !wait_for_lock(place->stripe))
        return false;

    place->key = key;
    place->oldest = &table->heads[index];
    while (*place->oldest && !same_key(&(*place->oldest)->key, key))
        place->oldest = &(*place->oldest)->chain;
    return true;
}

void flights_unlock(const struct flight_place *place)
{
    if (unlikely(seg_own(place->stripe->given_up)))
        place->stripe->given_up = false;
    atomic_store_explicit(&place->stripe->locked, false, memory_order_release);
}

static void refill(struct stripe *stripe)
{
    seg_offset offset = 0;
    struct seg_flights *const block = memory_shared(sizeof *block, NEED_PATH, &offset);
    struct flight *const flights =
        block ? memory_private(SEG_FLIGHT_BLOCK * sizeof *flights, NEED_PATH) : NULL;
    if (!flights)
        return;

    for (int i = SEG_FLIGHT_BLOCK - 1; i >= 0; i--) {
        flights[i].shown = &block->entries[i];
        flights[i].chain = stripe->free;
        stripe->free = &flights[i];
    }
    block->next = atomic_load(&live->header->flights);
    while (!atomic_compare_exchange_weak(&live->header->flights, &block->next, offset))
        continue;
}

struct flight *flights_add(const struct flight_place *place, enum warning *cause)
{
    _Atomic uint32_t *const open = &live->header->open_flights;
    struct stripe *const stripe = place->stripe;

    const bool allowed =
        atomic_fetch_add_explicit(open, 1, memory_order_relaxed) < LIMIT_OVERLAPPED;
    if (allowed && !stripe->free)
        refill(stripe);
    struct flight *const flight = stripe->free;
    if (!allowed || !flight) {
        atomic_fetch_sub_explicit(open, 1, memory_order_relaxed);
        *cause = allowed ? WARNING_MEMORY_LIMIT : WARNING_OVERLAPPED_LIMIT;
        return NULL;
    }
    stripe->free = flight->chain;
    flight->key = *place->key;
    flight->chain = flight->younger = NULL;

    struct flight *const oldest = *place->oldest;
    if (oldest)
        oldest->youngest = oldest->youngest->younger = flight;
    else
        *place->oldest = flight->youngest = flight;
    return flight;
}

struct flight *flights_remove(const struct flight_place *place)
{
    struct flight *const flight = *place->oldest;
    struct flight *const heir = flight->younger;
    if (heir) {
        heir->chain = flight->chain;
        heir->youngest = flight->youngest;
    }
    *place->oldest = heir ? heir : flight->chain;

    seg_store(flight->shown->what, 0);
    flight->chain = place->stripe->free;
    place->stripe->free = flight;
    atomic_fetch_sub_explicit(&live->header->open_flights, 1, memory_order_relaxed);
    return flight;
}
