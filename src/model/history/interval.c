#include "model/history/interval.h"

#include "util/map.h"

enum { MIN_POOLING_GAIN = 4 };

void interval_seal(struct interval *interval, struct pool *pool)
{
    packed_free(&interval->pooled);
    pool_drain(pool, &interval->pooled, EXITED_THREADS);
    if (!interval->needs_pooled &&
        interval->pooled.data.count > interval->changes.data.count / MIN_POOLING_GAIN)
        packed_free(&interval->pooled);
    else
        packed_seal(&interval->pooled);
    packed_seal(&interval->changes);
}

void interval_add_changes(const struct interval *interval, struct pool *pool, struct update *update)
{
    struct map unclaimed = {0}; /* struct stats, by path: the buckets that are no thread's own */
    struct unpacker change = unpacker_of_all(&pool->unpacking, &interval->pooled);
    while (interval->needs_pooled && unpack_change(&change))
        stats_add(MAP_GET(struct stats, &unclaimed, change.path), &change.stats);

    VEC_EACH (slice, &interval->changes.slices) {
        change = unpacker_of_slice(&pool->unpacking, &interval->changes, slice);
        while (unpack_change(&change)) {
            struct stats *const rest = MAP_FIND(struct stats, &unclaimed, change.path);
            if (change.stats.lacks_buckets)
                change.stats.histogram.count = 0;
            else if (rest)
                stats_subtract(rest, &change.stats);
            update_add_change(update, slice->thread, change.path, &change.stats);
        }
    }
    MAP_EACH (struct stats, rest, &unclaimed) {
        update_add_change(update, POOLED_THREADS, *(const struct path *const *)map_key(rest),
                          &(struct stats){.histogram = rest->histogram});
        stats_free(rest);
    }
    map_free(&unclaimed);
}

size_t interval_bytes(const struct interval *interval)
{
    const struct snapshot *const snapshot = &interval->snapshot;
    size_t text_bytes = 0;
    VEC_EACH (task, &snapshot->open)
        text_bytes += metadata_size(task->metadata);
    return sizeof *interval + text_bytes + vec_bytes(&snapshot->open_facets) +
           packed_bytes(&interval->changes) + packed_bytes(&interval->pooled) +
           vec_bytes(&snapshot->threads) + vec_bytes(&snapshot->open) +
           vec_bytes(&snapshot->counters);
}

void interval_free(struct interval *interval)
{
    snapshot_free(&interval->snapshot);
    packed_free(&interval->changes);
    packed_free(&interval->pooled);
}
