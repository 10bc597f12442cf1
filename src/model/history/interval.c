#include "model/history/interval.h"

enum { MIN_POOLING_GAIN = 4 };

void interval_seal(struct interval *interval, struct pool *pool)
{
    packed_free(&interval->pooled);
    pool_drain(pool, &interval->pooled, EXITED_THREADS);
    if (interval->pooled.data.count > interval->changes.data.count / MIN_POOLING_GAIN)
        packed_free(&interval->pooled);
    else
        packed_seal(&interval->pooled);
    packed_seal(&interval->changes);
}

void interval_add_changes(const struct interval *interval, struct pool *pool, struct update *update)
{
    VEC_EACH (slice, &interval->changes.slices) {
        struct unpacker change = unpacker_of_slice(&pool->unpacking, &interval->changes, slice);
        while (unpack_change(&change))
            update_add_change(update, slice->thread, change.path, &change.stats);
    }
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
