#include "model/history/interval.h"

/* An interval keeps `summed` only if `changes` is at least this many times as large. */
enum { MIN_SIZE_RATIO = 4 };

void accumulator_add(struct accumulator *accumulator, const struct path *path,
                     const struct stats *stats)
{
    while (accumulator->positions.count <= path->id)
        vec_push(&accumulator->positions, 0);
    uint32_t *const position = &accumulator->positions.items[path->id];
    if (!*position) {
        if (accumulator->used == accumulator->sums.count)
            vec_push(&accumulator->sums, (struct accumulated_path){0});
        accumulator->sums.items[accumulator->used++].path = path;
        *position = (uint32_t)accumulator->used;
    }
    stats_add(&accumulator->sums.items[*position - 1].stats, stats);
}

void accumulator_drain(struct accumulator *accumulator, struct packed *packed, uint32_t thread)
{
    for (size_t i = 0; i < accumulator->used; i++) {
        struct accumulated_path *const sum = &accumulator->sums.items[i];
        packed_add(packed, thread, sum->path, &sum->stats);
        stats_clear(&sum->stats);
        accumulator->positions.items[sum->path->id] = 0;
    }
    accumulator->used = 0;
}

void accumulator_free(struct accumulator *accumulator)
{
    VEC_EACH (sum, &accumulator->sums)
        stats_free(&sum->stats);
    vec_free(&accumulator->sums);
    vec_free(&accumulator->positions);
}

void interval_seal(struct interval *interval, struct accumulator *accumulator)
{
    packed_free(&interval->summed);
    accumulator_drain(accumulator, &interval->summed, EXITED_THREADS);
    if (interval->summed.data.count > interval->changes.data.count / MIN_SIZE_RATIO)
        packed_free(&interval->summed);
    else
        packed_seal(&interval->summed);
    packed_seal(&interval->changes);
}

size_t interval_bytes(const struct interval *interval)
{
    const struct snapshot *const snapshot = &interval->snapshot;
    size_t text_bytes = 0;
    VEC_EACH (task, &snapshot->open)
        text_bytes += metadata_size(task->metadata);
    return sizeof *interval + text_bytes + vec_bytes(&snapshot->open_facets) +
           packed_bytes(&interval->changes) + packed_bytes(&interval->summed) +
           vec_bytes(&snapshot->threads) + vec_bytes(&snapshot->open) +
           vec_bytes(&snapshot->counters);
}

void interval_free(struct interval *interval)
{
    snapshot_free(&interval->snapshot);
    packed_free(&interval->changes);
    packed_free(&interval->summed);
}
