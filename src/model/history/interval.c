#include "model/history/interval.h"

enum { MIN_SIZE_RATIO = 4 };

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
