#include "collector/state/flights.h"

#include "collector/base/compiler.h"
#include "collector/base/live.h"
#include "collector/base/memory.h"

enum { SPINS = 200, NAPS = 10000, NAP_NS = 50000 };

static struct flight_table *table_get(void)
{
    struct flight_table *table = seg_load(live->flights);
    if (likely(table))
        return table;
    struct flight_table *const fresh = memory_private(sizeof *fresh, NEED_VITAL);
    return !fresh || atomic_compare_exchange_strong(&live->flights, &table, fresh) ? fresh : table;
}

/*
 * This lock leaves signals unblocked, since blocking them costs more than the whole call. So a
 * signal handler can suspend or unwind the holder. The wait is therefore bounded, and sleeps, so
 * that a holder of lower priority gets to run.
 */
static __attribute__((noinline)) bool wait_for_lock(struct stripe *stripe)
{
    for (int spin = 0; spin < SPINS; spin++)
        if (!seg_own(stripe->locked) && stripe_try_lock(stripe))
            return true;

    int cancel_state;
    bool taken = false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (int nap = 0; nap < NAPS && !taken && !stripe->given_up; nap++) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        taken = stripe_try_lock(stripe);
    }
    pthread_setcancelstate(cancel_state, NULL);
    stripe->given_up = !taken;
    return taken;
}

static void fill_in(struct flight *flight)
{
    const struct seg_open *const shown = flight->shown;
    flight->instance = (struct instance){.node = flight->plain_node,
                                         .start = seg_own(shown->start),
                                         .origin = (uint32_t)(seg_own(shown->what) >> 32),
                                         .kin = kin_read(&shown->kin)};
    flight->plain_node = NULL;
    flight->younger = NULL;
    flight->youngest = flight;
    flight->frame_id = 0;
}

bool flights_lock(struct flight_place *place, const struct flight_key *key, enum warning *cause)
{
    struct flight_table *const table = table_get();
    *cause = table ? WARNING_INTERRUPTED : WARNING_MEMORY_LIMIT;
    if (!table)
        return false;

    *place = flights_head(table, key);
    if (!stripe_try_lock(place->stripe) && !wait_for_lock(place->stripe))
        return false;
    flights_seek(place);
    if (*place->oldest && (*place->oldest)->plain_node)
        fill_in(*place->oldest);
    return true;
}

static void refill(struct flight_table *table, struct stripe *stripe)
{
    seg_offset offset = 0;
    struct seg_flights *const block = memory_shared(sizeof *block, NEED_PATH, &offset);
    struct {
        struct flight flights[SEG_FLIGHT_BLOCK];
        struct open_list list;
    } *const own = block ? memory_private(sizeof *own, NEED_PATH) : NULL;
    if (!own)
        return;

    own->list = (struct open_list){.entries = block->entries, .count = SEG_FLIGHT_BLOCK};
    open_lists_add(&own->list);
    struct flight *const flights = own->flights;
    for (int i = SEG_FLIGHT_BLOCK - 1; i >= 0; i--) {
        flights[i].shown = &block->entries[i];
        flights[i].shown_metadata = &block->metadata[i];
        flights[i].chain = stripe->free;
        stripe->free = &flights[i];
    }
    atomic_fetch_add(&table->made, SEG_FLIGHT_BLOCK);
    block->next = atomic_load(&live->header->flights);
    while (!atomic_compare_exchange_weak(&live->header->flights, &block->next, offset))
        continue;
}

/*
 * Each stripe counts its own flights, since every call would contend for a common count. The price
 * is that threads which reach the limit together can pass it, by one for each other stripe.
 */
static bool is_full(const struct flight_table *table)
{
    if (seg_own(table->made) < LIMIT_OVERLAPPED)
        return false;
    uint32_t open = 0;
    for (int i = 0; i < FLIGHT_STRIPES; i++)
        open += seg_own(table->stripes[i].open);
    return open >= LIMIT_OVERLAPPED;
}

struct flight *flights_add(const struct flight_place *place, enum warning *cause)
{
    *cause = WARNING_OVERLAPPED_LIMIT;
    if (is_full(place->table))
        return NULL;

    *cause = WARNING_MEMORY_LIMIT;
    if (!place->stripe->free)
        refill(place->table, place->stripe);
    if (!place->stripe->free)
        return NULL;

    struct flight *const oldest = *place->oldest, *const flight = flights_take(place);
    flight->plain_node = NULL;
    flight->younger = NULL;
    if (oldest)
        oldest->youngest = oldest->youngest->younger = flight;
    else
        *place->oldest = flight->youngest = flight;
    return flight;
}

void flight_start(struct flight *flight, struct node *node, uint64_t start,
                  enum stamp_source source, struct kin kin)
{
    flight->instance = (struct instance){.node = node,
                                         .start = start,
                                         .origin = (uint32_t)(node->what >> 32),
                                         .start_source = source,
                                         .kin = kin};
    flight_show(flight, node, start, kin);
}

void flights_remove(const struct flight_place *place)
{
    struct flight *const flight = *place->oldest, *const heir = flight->younger;
    if (heir) {
        heir->chain = flight->chain;
        heir->youngest = flight->youngest;
    }
    flights_free(place, heir ? heir : flight->chain);
}
