#include "collector/core/slow_table.h"

#include <sys/prctl.h>

#include "collector/base/collector_state.h"
#include "collector/base/usage_reader.h"

enum {
    SLOWEST_OF_ALL_TIME = 3,
    MAX_PER_ROW = 16, /* threads that retain instances at the same time can exceed the usual five */
    /* A period is 137 s of CLOCK_MONOTONIC, and about as long on a TSC of 2 to 3 GHz. */
    MONOTONIC_PERIOD_LOG2 = 37,
    TSC_PERIOD_LOG2 = 38,
    /*
     * An offer (a call of slow_offer) takes up to a microsecond, and when durations rise steadily,
     * every task is offered. So offers are rate-limited: beyond the limit, a short task must beat
     * the last by a margin.
     */
    OFFER_SPACING_TICKS = 1 << 18,
    OFFER_BURST = 2048,
    MARGIN_DIVISOR = 64,
};

/* The state of an entry is one of these, or else the id of its instance. */
enum { ENTRY_FREE, ENTRY_BUSY, FIRST_ID };

/* The private side of a seg_slow. The thread that makes it busy is its only writer. */
struct slow_entry {
    _Atomic uint64_t state, row_hash;
    _Atomic uint64_t duration, end; /* in ticks, whatever the instance's clock */
    struct seg_slow *_Atomic shared;
};

struct slow_table {
    struct seg_slow_table *shared;
    seg_offset offset;
    _Atomic uint64_t id_count;
    struct slow_entry entries[SEG_SLOW_ENTRIES];
};

/* A snapshot of an entry. A null `entry` stands for the instance that is being offered. */
struct entry_copy {
    struct slow_entry *entry;
    uint64_t id, row_hash, duration, end;
};

/* The retained instances of one row. */
struct row_ranking {
    struct entry_copy all[MAX_PER_ROW]; /* slowest first */
    size_t count;
};

static struct slow_table *table_get(void)
{
    struct slow_table *table = seg_load(collector_state->slow);
    if (likely(table))
        return table;
    seg_offset offset = 0;
    struct seg_slow_table *const shared = memory_shared(sizeof *shared, PRIORITY_LOW, &offset);
    struct slow_table *const fresh = shared ? memory_private(sizeof *fresh, PRIORITY_LOW) : NULL;
    if (!fresh)
        return NULL;
    fresh->shared = shared;
    fresh->offset = offset;
    if (!atomic_compare_exchange_strong(&collector_state->slow, &table, fresh))
        return table;
    seg_store(collector_state->header->slow, offset);
    return fresh;
}

static unsigned period_log2(void)
{
    return settings.clock == SEG_CLOCK_TSC ? TSC_PERIOD_LOG2 : MONOTONIC_PERIOD_LOG2;
}

static uint64_t period_of(uint64_t ticks)
{
    const uint64_t first = collector_state->header->identity.start_ticks;
    return ticks > first ? (ticks - first) >> period_log2() : 0;
}

/* Fails if the entry holds no instance, or changes during the copy. */
static bool read_entry(struct slow_entry *entry, struct entry_copy *copy)
{
    const uint64_t id = seg_load(entry->state);
    *copy = (struct entry_copy){entry, id, seg_load(entry->row_hash), seg_load(entry->duration),
                                seg_load(entry->end)};
    return id >= FIRST_ID && seg_load(entry->state) == id;
}

/* Inserts in order. Of two equally slow instances, the older ranks higher. */
static void row_add(struct row_ranking *row, struct entry_copy copy)
{
    size_t at = row->count < MAX_PER_ROW ? row->count++ : MAX_PER_ROW - 1;
    for (; at > 0 && row->all[at - 1].duration < copy.duration; at--)
        row->all[at] = row->all[at - 1];
    row->all[at] = copy;
}

static bool is_retained(const struct row_ranking *row, size_t rank, uint64_t present_period)
{
    if (rank < SLOWEST_OF_ALL_TIME)
        return true;
    const uint64_t period = period_of(row->all[rank].end);
    for (size_t slower = SLOWEST_OF_ALL_TIME; slower < rank; slower++)
        if (period_of(row->all[slower].end) >= period)
            return false;
    return period + 1 >= present_period;
}

/* The duration that an instance of the present period must exceed to be retained. */
static uint64_t row_threshold(const struct row_ranking *row, uint64_t present_period)
{
    for (size_t rank = SLOWEST_OF_ALL_TIME; rank < row->count; rank++)
        if (period_of(row->all[rank].end) >= present_period)
            return row->all[rank].duration;
    return 0;
}

static bool claim(struct slow_entry *entry, uint64_t state)
{
    if (!atomic_compare_exchange_strong(&entry->state, &state, ENTRY_BUSY))
        return false;
    if (seg_load_relaxed(entry->shared))
        seg_store(seg_load_relaxed(entry->shared)->id, 0);
    return true;
}

static struct slow_entry *claim_free(struct slow_table *table)
{
    const uint32_t used = seg_load(table->shared->used);
    for (struct slow_entry *entry = table->entries; entry < table->entries + used; entry++)
        if (seg_load_relaxed(entry->state) == ENTRY_FREE && seg_load_relaxed(entry->shared) &&
            claim(entry, ENTRY_FREE))
            return entry;

    seg_offset offset = 0;
    struct seg_slow *const shared =
        used < SEG_SLOW_ENTRIES ? memory_shared(sizeof *shared, PRIORITY_LOWEST, &offset) : NULL;
    uint32_t index = used;
    do {
        if (!shared || index >= SEG_SLOW_ENTRIES)
            return NULL;
    } while (!atomic_compare_exchange_weak(&table->shared->used, &index, index + 1));

    /* No other thread claims an entry that has no shared side. */
    struct slow_entry *const entry = &table->entries[index];
    seg_store(entry->state, ENTRY_BUSY);
    seg_store(entry->shared, shared);
    seg_store(table->shared->entries[index], offset);
    return entry;
}

/* Evicts the shortest instance, if it is under `duration`. Sets `min_duration` to its duration. */
static struct slow_entry *claim_shortest(struct slow_table *table, uint64_t duration,
                                         uint64_t *min_duration)
{
    struct entry_copy shortest, copy;
    do {
        shortest = (struct entry_copy){.duration = UINT64_MAX};
        const uint32_t used = seg_load(table->shared->used);
        for (struct slow_entry *entry = table->entries; entry < table->entries + used; entry++)
            if (seg_load_relaxed(entry->duration) < shortest.duration && read_entry(entry, &copy))
                shortest = copy;
        *min_duration = shortest.duration;
    } while (shortest.duration < duration && !claim(shortest.entry, shortest.id));
    return shortest.duration < duration ? shortest.entry : NULL;
}

void slow_store_thread_name(const struct seg_slot *slot, _Atomic uint64_t words[SEG_NAME_WORDS])
{
    char name[LIMIT_METADATA_BYTES + 1];
    memset(name, 0, LIMIT_THREAD_NAME_BYTES + 1);
    uint64_t unused;
    if (seg_load_relaxed(slot->flags) & SEG_THREAD_NAMED || seg_load_relaxed(slot->exit_order))
        seg_seqlock_string_read(&slot->name, &unused, name);
    else
        prctl(PR_GET_NAME, name);
    for (size_t i = 0; i < SEG_NAME_WORDS; i++)
        seg_store(words[i], hash_word_at(name + i * sizeof(uint64_t)));
}

static void fill(struct slow_entry *entry, const struct slow_writer *writer,
                 const struct task_instance *instance, uint64_t duration, struct entry_copy offered)
{
    struct seg_slow *const shared = seg_load_relaxed(entry->shared);
    struct span_copy span = {instance->start, duration, instance_what(instance),
                             .links = instance->links};
    if (instance->tags) {
        span.what |= SEG_SPAN_HAS_METADATA;
        seg_seqlock_string_write(&shared->metadata, 0, instance->tags->metadata.bytes,
                                 instance->tags->metadata.length);
    }
    span_write(&shared->span, &shared->links, &span);
    seg_store(shared->is_leaf, !instance->node->has_children);
    seg_measures_set(&shared->measures,
                     instance->measures ? instance->measures : &(struct seg_measures){0});
    seg_store(shared->thread, seg_load_relaxed(writer->slot->serial));
    slow_store_thread_name(writer->slot, shared->thread_name);
    seg_store(shared->id, offered.id);

    seg_store(entry->row_hash, instance->node->merged_hash);
    seg_store(entry->duration, offered.duration);
    seg_store(entry->end, offered.end);
    seg_store(entry->state, offered.id);
}

/* Returns the row's new threshold. Displaced instances are freed last, so SIGKILL loses none. */
static uint64_t insert(struct slow_table *table, struct slow_writer *writer,
                       const struct task_instance *instance, uint64_t duration,
                       struct entry_copy offered)
{
    const uint64_t period = period_of(offered.end);
    const uint64_t hash = instance->node->merged_hash;
    struct row_ranking row = {0};
    for (uint32_t i = 0, used = seg_load(table->shared->used); i < used; i++) {
        struct entry_copy copy;
        if (seg_load_relaxed(table->entries[i].row_hash) == hash &&
            read_entry(&table->entries[i], &copy) && copy.row_hash == hash)
            row_add(&row, copy);
    }
    if (offered.duration <= row_threshold(&row, period))
        return row_threshold(&row, period);

    uint64_t min_duration = 0;
    struct slow_entry *entry = claim_free(table);
    if (!entry && !(entry = claim_shortest(table, offered.duration, &min_duration)))
        return min_duration;
    offered.id = FIRST_ID + atomic_fetch_add(&table->id_count, 1);
    fill(entry, writer, instance, duration, offered);
    if (instance->node->has_children && offered.end > writer->retained_until)
        writer->retained_until = offered.end;

    row_add(&row, offered);
    for (size_t rank = 0; rank < row.count; rank++) {
        const struct entry_copy *const copy = &row.all[rank];
        if (copy->entry && !is_retained(&row, rank, period) && claim(copy->entry, copy->id))
            seg_store(copy->entry->state, ENTRY_FREE);
    }
    return row_threshold(&row, period);
}

void slow_offer(struct slow_writer *writer, const struct task_instance *instance, uint64_t duration,
                uint64_t now, bool is_given)
{
    struct path_node *const node = instance->node;
    const uint64_t per_ms = node->key.clock ? clock_ticks_per_ms() : CLOCK_NS_PER_MS;
    const struct entry_copy offered = {
        .duration = scale_by_ratio(duration, per_ms, CLOCK_NS_PER_MS), .end = now};

    struct slow_table *const table = table_get();
    uint64_t threshold = table ? insert(table, writer, instance, duration, offered) : UINT64_MAX;
    /* Long tasks are rare by nature, unless the program gave their times. */
    const bool is_exempt = offered.duration >= OFFER_SPACING_TICKS && (!is_given || instance->tags);
    const uint64_t real_now = is_given ? ticks_now() : now;
    if (!is_exempt && offered.duration > threshold &&
        !budget_allows(writer->offers_due, real_now, OFFER_SPACING_TICKS, OFFER_BURST))
        threshold = add_saturating(offered.duration, offered.duration / MARGIN_DIVISOR);
    budget_spend(&writer->offers_due, real_now, OFFER_SPACING_TICKS, OFFER_BURST);

    node->slow_threshold = scale_by_ratio(threshold, CLOCK_NS_PER_MS, per_ms);
    /* The conversions round down, which would have every instance of the same length offered. */
    if (threshold >= offered.duration && node->slow_threshold < duration)
        node->slow_threshold = duration;
    node->slow_threshold_expiry =
        collector_state->header->identity.start_ticks + ((period_of(now) + 1) << period_log2());
}

void slow_visit(uint64_t since, task_visitor *visit, void *context)
{
    struct slow_table *const table = seg_load(collector_state->slow);
    const uint32_t used = table ? seg_load(table->shared->used) : 0;
    for (uint32_t i = 0; i < used; i++) {
        const struct slow_entry *const entry = &table->entries[i];
        const uint64_t id = seg_load(entry->state);
        if (id < FIRST_ID || seg_load(entry->end) < since)
            continue;
        const struct span_copy task = seg_slow_read_task(seg_load(entry->shared));
        if (seg_load(entry->state) == id)
            visit(context, &task);
    }
}

static void raise_to(_Atomic uint64_t *max, uint64_t value)
{
    uint64_t seen = seg_load_relaxed(*max);
    while (seen < value && !atomic_compare_exchange_weak(max, &seen, value))
        continue;
}

void slow_note_loss(uint64_t start)
{
    struct slow_table *const table = table_get();
    if (table)
        raise_to(&table->shared->losses[start % SEG_SLOW_LOSSES], start);
}

void slow_note_lost_links(void)
{
    struct slow_table *const table = table_get();
    if (table)
        raise_to(&table->shared->links_lost_until, ticks_now());
}

void slow_note_evicted_links(const struct span_summary *summary)
{
    struct slow_table *const table = table_get();
    if (table)
        raise_to(&table->shared->links_evicted_until, summary->last_end);
    for (uint64_t left = summary->orphan_buckets; table && left; left &= left - 1)
        raise_to(&table->shared->orphans_evicted_until[__builtin_ctzll(left)], summary->last_end);
}
