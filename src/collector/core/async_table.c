#include "collector/core/async_table.h"

#include "collector/base/allocator.h"
#include "collector/base/collector_state.h"
#include "collector/base/compiler.h"

enum { SPINS = 200, NAPS = 10000, NAP_NS = 50000, FIRST_BLOCKS = 4 };

/* A forked child inherits this, unlike the table. */
static _Atomic bool has_made_table;

bool flights_were_used(void)
{
    return has_made_table;
}

static struct flight_table *table_get(void)
{
    struct flight_table *table = seg_load(collector->flights);
    if (likely(table))
        return table;
    has_made_table = true;
    struct flight_table *const fresh = memory_private(sizeof *fresh, NEED_VITAL);
    return !fresh || atomic_compare_exchange_strong(&collector->flights, &table, fresh) ? fresh
                                                                                        : table;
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

static void fill_in(const struct flight_place *place, struct flight_brief *brief)
{
    struct flight *const flight = flights_oldest(place);
    const struct seg_open *const shown = flight->shown;
    flight->key = *place->key;
    flight->instance = (struct task_instance){.node = brief->plain_node,
                                              .start = seg_own(shown->start),
                                              .origin = (uint32_t)(seg_own(shown->what) >> 32),
                                              .links = links_read(&shown->links)};
    flight->younger = 0;
    flight->youngest = *place->oldest;
    flight->frame_id = 0;
    brief->plain_node = NULL;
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
    struct flight_brief *const brief =
        *place->oldest ? stripe_brief(place->stripe, *place->oldest) : NULL;
    if (brief && brief->plain_node)
        fill_in(place, brief);
    return true;
}

static bool make_room_for_block(struct stripe *stripe)
{
    if (stripe->block_count < stripe->block_capacity)
        return true;
    const uint32_t capacity = stripe->block_capacity ? 2 * stripe->block_capacity : FIRST_BLOCKS;
    struct flight_block *const blocks = memory_private(capacity * sizeof *blocks, NEED_PATH);
    if (!blocks)
        return false;
    for (uint32_t i = 0; i < stripe->block_count; i++)
        blocks[i] = stripe->blocks[i];
    stripe->blocks = blocks;
    stripe->block_capacity = capacity;
    return true;
}

static void refill(struct flight_table *table, struct stripe *stripe)
{
    seg_offset offset = 0;
    struct seg_async_block *const block =
        make_room_for_block(stripe) ? memory_shared(sizeof *block, NEED_PATH, &offset) : NULL;
    struct flight_entries *const own = block ? memory_private(sizeof *own, NEED_PATH) : NULL;
    if (!own)
        return;

    own->list = (struct open_list){.entries = block->entries, .count = SEG_ASYNC_BLOCK};
    open_lists_add(&own->list);
    for (uint32_t i = SEG_ASYNC_BLOCK; i-- > 0;) {
        own->flights[i].shown = &block->entries[i];
        own->flights[i].shown_metadata = &block->metadata[i];
        own->briefs[i].chain = stripe->free;
        stripe->free = stripe->block_count * FLIGHT_BLOCK_NUMBERS + i + 1;
    }
    stripe->blocks[stripe->block_count++] = (struct flight_block){own, block};
    atomic_fetch_add(&table->made, SEG_ASYNC_BLOCK);
    block->next = atomic_load(&collector->header->flights);
    while (!atomic_compare_exchange_weak(&collector->header->flights, &block->next, offset))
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

    const flight_number number = flights_take(place, NULL);
    struct flight *const oldest = flights_oldest(place), *const flight =
                                                             stripe_flight(place->stripe, number);
    flight->key = *place->key;
    flight->younger = 0;
    if (oldest) {
        stripe_flight(place->stripe, oldest->youngest)->younger = number;
        oldest->youngest = number;
    } else {
        *place->oldest = flight->youngest = number;
    }
    return flight;
}

void flight_start(struct flight *flight, struct path_node *node, uint64_t start,
                  enum stamp_source source, struct span_links links)
{
    flight->instance = (struct task_instance){.node = node,
                                              .start = start,
                                              .origin = (uint32_t)(node->what >> 32),
                                              .start_source = source,
                                              .links = links};
    flight_show(flight->shown, node, start, links);
}

void flights_remove(const struct flight_place *place)
{
    const struct flight *const flight = flights_oldest(place);
    const flight_number next = stripe_brief(place->stripe, *place->oldest)->chain;
    if (flight->younger) {
        stripe_brief(place->stripe, flight->younger)->chain = next;
        stripe_flight(place->stripe, flight->younger)->youngest = flight->youngest;
    }
    flights_free(place, flight->younger ? flight->younger : next);
}
