#include "collector/core/slow.h"

#include <sys/prctl.h>

#include "collector/base/allocator.h"
#include "collector/base/collector_state.h"
#include "collector/base/stamp.h"
#include "collector/base/usage_reader.h"
#include "segment/seqlock_string.h"

enum {
    SLOWEST_OF_ALL_TIME = 3,
    MAX_OF_A_ROW = 16, /* threads that keep instances at once can pass the usual five */
    /* A period is 137 s of CLOCK_MONOTONIC, and about as long on a TSC of 2 to 3 GHz. */
    MONOTONIC_PERIOD_LOG2 = 37,
    TSC_PERIOD_LOG2 = 38,
    /*
     * An offer takes up to a microsecond, and when durations rise steadily every task is one. So
     * once this budget is spent, a task must beat the last by a margin, unless it is worth the
     * cost.
     */
    OFFER_SPACING_TICKS = 1 << 18,
    OFFER_BURST = 2048,
    MARGIN_DIVISOR = 64,
};

/* The state of a place is one of these, or else the id of its instance. */
enum { PLACE_FREE, PLACE_BUSY, FIRST_ID };

/* The private side of a seg_slow. Whoever makes it busy is its only writer. */
struct place {
    _Atomic uint64_t state, row;
    _Atomic uint64_t length, end; /* in ticks, whatever the instance's clock */
    struct seg_slow *_Atomic shared;
};

struct slow_table {
    struct seg_slow_table *shared;
    seg_offset offset;
    _Atomic uint64_t ids_given;
    struct place places[SEG_SLOW_PLACES];
};

/* A place as it was at one moment. A null `place` is the instance on offer. */
struct rival {
    struct place *place;
    uint64_t id, length, end;
};

struct row {
    struct rival all[MAX_OF_A_ROW]; /* slowest first */
    size_t count;
};

static struct slow_table *table_get(void)
{
    struct slow_table *table = seg_load(collector->slow);
    if (likely(table))
        return table;
    seg_offset offset = 0;
    struct seg_slow_table *const shared = memory_shared(sizeof *shared, NEED_DETAIL, &offset);
    struct slow_table *const fresh = shared ? memory_private(sizeof *fresh, NEED_DETAIL) : NULL;
    if (!fresh)
        return NULL;
    fresh->shared = shared;
    fresh->offset = offset;
    if (!atomic_compare_exchange_strong(&collector->slow, &table, fresh))
        return table;
    seg_store(collector->header->slow, offset);
    return fresh;
}

static unsigned period_log2(void)
{
    return settings.clock == SEG_CLOCK_TSC ? TSC_PERIOD_LOG2 : MONOTONIC_PERIOD_LOG2;
}

static uint64_t period_of(uint64_t ticks)
{
    const uint64_t first = collector->header->identity.start_ticks;
    return ticks > first ? (ticks - first) >> period_log2() : 0;
}

/* Fails if the place has no instance, or changes meanwhile. */
static bool read_place(struct place *place, struct rival *rival, uint64_t *row)
{
    const uint64_t id = seg_load(place->state);
    *row = seg_load(place->row);
    *rival = (struct rival){place, id, seg_load(place->length), seg_load(place->end)};
    return id >= FIRST_ID && seg_load(place->state) == id;
}

/* Of two that are as slow, the one that is there already comes first. */
static void row_add(struct row *row, struct rival rival)
{
    size_t at = row->count < MAX_OF_A_ROW ? row->count++ : MAX_OF_A_ROW - 1;
    for (; at > 0 && row->all[at - 1].length < rival.length; at--)
        row->all[at] = row->all[at - 1];
    row->all[at] = rival;
}

static void row_find(struct row *row, struct slow_table *table, uint64_t hash)
{
    row->count = 0;
    const uint32_t used = seg_load(table->shared->used);
    for (struct place *place = table->places; place < table->places + used; place++) {
        struct rival rival;
        uint64_t its_hash;
        if (seg_own(place->row) == hash && read_place(place, &rival, &its_hash) && its_hash == hash)
            row_add(row, rival);
    }
}

static bool deserves_place(const struct row *row, size_t rank, uint64_t present_period)
{
    if (rank < SLOWEST_OF_ALL_TIME)
        return true;
    const uint64_t period = period_of(row->all[rank].end);
    for (size_t slower = SLOWEST_OF_ALL_TIME; slower < rank; slower++)
        if (period_of(row->all[slower].end) >= period)
            return false;
    return period + 1 >= present_period;
}

/* The length that an instance of the present period must pass to deserve a place. */
static uint64_t row_bar(const struct row *row, uint64_t present_period)
{
    for (size_t rank = SLOWEST_OF_ALL_TIME; rank < row->count; rank++)
        if (period_of(row->all[rank].end) >= present_period)
            return row->all[rank].length;
    return 0;
}

static bool claim(struct place *place, uint64_t state)
{
    if (!atomic_compare_exchange_strong(&place->state, &state, PLACE_BUSY))
        return false;
    if (seg_own(place->shared))
        seg_store(seg_own(place->shared)->id, 0);
    return true;
}

static struct place *claim_free(struct slow_table *table)
{
    const uint32_t used = seg_load(table->shared->used);
    for (struct place *place = table->places; place < table->places + used; place++)
        if (seg_own(place->state) == PLACE_FREE && seg_own(place->shared) &&
            claim(place, PLACE_FREE))
            return place;

    seg_offset offset = 0;
    struct seg_slow *const shared =
        used < SEG_SLOW_PLACES ? memory_shared(sizeof *shared, NEED_EXTRA, &offset) : NULL;
    uint32_t index = used;
    do {
        if (!shared || index >= SEG_SLOW_PLACES)
            return NULL;
    } while (!atomic_compare_exchange_weak(&table->shared->used, &index, index + 1));

    /* No other thread claims a place that has no shared side. */
    struct place *const place = &table->places[index];
    seg_store(place->state, PLACE_BUSY);
    seg_store(place->shared, shared);
    seg_store(table->shared->places[index], offset);
    return place;
}

/* Takes the place of the shortest instance, if that is shorter than `length`. Gives its length. */
static struct place *claim_shortest(struct slow_table *table, uint64_t length, uint64_t *least)
{
    struct rival shortest, rival;
    do {
        shortest = (struct rival){.length = UINT64_MAX};
        const uint32_t used = seg_load(table->shared->used);
        uint64_t unused;
        for (struct place *place = table->places; place < table->places + used; place++)
            if (seg_own(place->length) < shortest.length && read_place(place, &rival, &unused))
                shortest = rival;
        *least = shortest.length;
    } while (shortest.length < length && !claim(shortest.place, shortest.id));
    return shortest.length < length ? shortest.place : NULL;
}

void keeper_store_name(const struct keeper *keeper, _Atomic uint64_t words[SEG_NAME_WORDS])
{
    char name[LIMIT_METADATA_BYTES + 1];
    memset(name, 0, LIMIT_THREAD_NAME_BYTES + 1);
    uint64_t unused;
    if (seg_own(keeper->slot->flags) & SEG_THREAD_NAMED || seg_own(keeper->slot->exit_order))
        seg_seqlock_string_read(&keeper->slot->name, &unused, name);
    else
        prctl(PR_GET_NAME, name);
    for (size_t i = 0; i < SEG_NAME_WORDS; i++)
        seg_store(words[i], hash_word_at(name + i * sizeof(uint64_t)));
}

static void fill(struct place *place, const struct keeper *keeper,
                 const struct slow_candidate *candidate, struct rival offered)
{
    struct seg_slow *const shared = seg_own(place->shared);
    struct span_copy span = candidate->span;
    if (candidate->metadata) {
        span.what |= SEG_SPAN_HAS_METADATA;
        seg_seqlock_string_write(&shared->metadata, 0, candidate->metadata->bytes,
                                 candidate->metadata->length);
    }
    span_write(&shared->saved.span, &shared->saved.kin, &span);
    seg_store(shared->is_leaf, !candidate->node->has_children);
    seg_measures_set(&shared->measures,
                     candidate->measures ? candidate->measures : &(struct seg_measures){0});
    seg_store(shared->thread, seg_own(keeper->slot->serial));
    keeper_store_name(keeper, shared->thread_name);
    seg_store(shared->id, offered.id);

    seg_store(place->row, candidate->node->merged_hash);
    seg_store(place->length, offered.length);
    seg_store(place->end, offered.end);
    seg_store(place->state, offered.id);
}

/* Returns the row's new bar. Those that it displaces go last, so that a kill leaves one or both. */
static uint64_t contend(struct slow_table *table, struct keeper *keeper,
                        const struct slow_candidate *candidate, struct rival offered)
{
    const uint64_t period = period_of(offered.end);
    struct row row;
    row_find(&row, table, candidate->node->merged_hash);
    if (offered.length <= row_bar(&row, period))
        return row_bar(&row, period);

    uint64_t least = 0;
    struct place *place = claim_free(table);
    if (!place && !(place = claim_shortest(table, offered.length, &least)))
        return least;
    offered.id = FIRST_ID + atomic_fetch_add(&table->ids_given, 1);
    fill(place, keeper, candidate, offered);
    if (candidate->node->has_children && offered.end > keeper->kept_until)
        keeper->kept_until = offered.end;

    row_add(&row, offered);
    for (size_t rank = 0; rank < row.count; rank++) {
        const struct rival *const rival = &row.all[rank];
        if (rival->place && !deserves_place(&row, rank, period) && claim(rival->place, rival->id))
            seg_store(rival->place->state, PLACE_FREE);
    }
    return row_bar(&row, period);
}

/* Multiplies by a ratio, for durations on a user clock. */
static uint64_t scaled(uint64_t amount, uint64_t times, uint64_t over)
{
    __extension__ const unsigned __int128 wide = (unsigned __int128)amount * times / over;
    return wide < UINT64_MAX ? (uint64_t)wide : UINT64_MAX;
}

void slow_offer(struct keeper *keeper, const struct slow_candidate *candidate, uint64_t now)
{
    struct path_node *const node = candidate->node;
    const struct span_copy *const span = &candidate->span;
    const uint64_t per_ms = node->key.clock ? clock_ticks_per_ms() : CLOCK_NS_PER_MS;
    const struct rival offered = {.length = scaled(span->duration, per_ms, CLOCK_NS_PER_MS),
                                  .end = now};

    struct slow_table *const table = table_get();
    uint64_t bar = table ? contend(table, keeper, candidate, offered) : UINT64_MAX;
    /* A duration that the program gave says nothing of how often such tasks come. */
    const bool is_worth_it =
        offered.length >= OFFER_SPACING_TICKS && (!candidate->is_given || candidate->metadata);
    const uint64_t real_now = candidate->is_given ? ticks_now() : now;
    if (!is_worth_it && offered.length > bar &&
        !budget_allows(keeper->offers_due, real_now, OFFER_SPACING_TICKS, OFFER_BURST))
        bar = add_saturating(offered.length, offered.length / MARGIN_DIVISOR);
    budget_spend(&keeper->offers_due, real_now, OFFER_SPACING_TICKS, OFFER_BURST);

    node->slow_bar = scaled(bar, CLOCK_NS_PER_MS, per_ms);
    node->slow_bar_until =
        collector->header->identity.start_ticks + ((period_of(now) + 1) << period_log2());
}

void slow_visit(uint64_t since, open_visitor *visit, void *context)
{
    struct slow_table *const table = seg_load(collector->slow);
    const uint32_t used = table ? seg_load(table->shared->used) : 0;
    for (uint32_t i = 0; i < used; i++) {
        const struct place *const place = &table->places[i];
        const uint64_t id = seg_load(place->state);
        if (id < FIRST_ID || seg_load(place->end) < since)
            continue;
        const struct seg_slow *const shared = seg_load(place->shared);
        struct span_copy task = span_read_saved(&shared->saved);
        task.is_leaf = seg_load(shared->is_leaf);
        if (seg_load(place->state) == id)
            visit(context, &task);
    }
}

static void raise_to(_Atomic uint64_t *most, uint64_t value)
{
    uint64_t seen = seg_own(*most);
    while (seen < value && !atomic_compare_exchange_weak(most, &seen, value))
        continue;
}

void slow_note_loss(uint64_t start)
{
    struct slow_table *const table = table_get();
    if (table)
        raise_to(&table->shared->losses[start % SEG_SLOW_LOSSES], start);
}

void slow_note_unlinked(void)
{
    struct slow_table *const table = table_get();
    if (table)
        raise_to(&table->shared->unlinked_until, ticks_now());
}

void slow_note_gone(const struct kin_summary *summary)
{
    struct slow_table *const table = summary->has_links ? table_get() : NULL;
    if (table)
        raise_to(&table->shared->links_gone_until, summary->last_end);
    for (unsigned i = 0; table && i < KIN_ORPHAN_CLASSES; i++)
        if (summary->orphans >> i & 1)
            raise_to(&table->shared->orphans_gone_until[i], summary->last_end);
}
