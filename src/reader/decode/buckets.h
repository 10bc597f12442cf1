/* A segment's histograms: copying them, and passing on what they have gained. */
#pragma once

#include "model/data/stats.h"
#include "reader/decode/mapping.h"
#include "reader/system/timebase.h"

/* A private copy, so that it can be checked before any of it is used. */
struct bucket_copy {
    uint32_t has_block; /* a bit for each */
    uint64_t counts[SEG_BLOCKS][SEG_BLOCK_BUCKETS];
};

/* Counts in the segment's buckets, with memory only for the blocks in use. All zeros is empty. */
struct bucket_counts {
    uint64_t *blocks[SEG_BLOCKS];
};

void buckets_copy(struct mapping *mapping, const struct seg_stats *stats,
                  const struct seg_histogram *shared, struct bucket_copy *copy);
void buckets_add_instance(struct bucket_copy *copy, uint64_t duration);
/* Starts to fetch what buckets_copy will read. */
void buckets_prefetch(const struct mapping *mapping, const struct seg_histogram *shared);

/* Appends to `gained` what the copy has beyond `known`, in nanoseconds, and raises `known` to it.
 */
void buckets_pass_on(const struct clock_line *line, struct bucket_counts *known,
                     const struct bucket_copy *copy, histogram *gained);

void buckets_free(struct bucket_counts *counts);
