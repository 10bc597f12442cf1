#include "reader/decode/buckets.h"

enum { BLOCK_BYTES = SEG_BLOCK_BUCKETS * sizeof(uint64_t), LINE_BYTES = 64 };

static unsigned first_block(uint32_t blocks)
{
    return (unsigned)__builtin_ctz(blocks);
}

static uint64_t *block_of(struct bucket_counts *counts, unsigned block)
{
    if (!counts->blocks[block])
        counts->blocks[block] = xzalloc(1, BLOCK_BYTES);
    return counts->blocks[block];
}

void buckets_add_instance(struct bucket_copy *copy, uint64_t duration)
{
    const unsigned bucket = log_bucket(duration, SEG_BUCKET_BITS);
    const unsigned block = bucket / SEG_BLOCK_BUCKETS;
    if (!(copy->has_block >> block & 1))
        memset(copy->counts[block], 0, BLOCK_BYTES);
    copy->has_block |= 1U << block;
    copy->counts[block][bucket % SEG_BLOCK_BUCKETS]++;
}

void buckets_copy(struct mapping *mapping, const struct seg_stats *stats,
                  const struct seg_histogram *shared, struct bucket_copy *copy)
{
    copy->has_block = 0;
    for (int block = 0; block < SEG_BLOCKS; block++) {
        const seg_offset offset = seg_load(shared->blocks[block]);
        const _Atomic uint64_t *const counts =
            offset ? mapping_at(mapping, offset, BLOCK_BYTES) : NULL;
        if (!counts)
            continue;
        copy->has_block |= 1U << block;
#pragma GCC unroll 8
        for (int i = 0; i < SEG_BLOCK_BUCKETS; i++)
            copy->counts[block][i] = seg_load(counts[i]);
    }
    const uint64_t waiting = seg_load(stats->unbinned);
    if (waiting)
        buckets_add_instance(copy, waiting - 1);
}

void buckets_prefetch(const struct mapping *mapping, const struct seg_histogram *shared)
{
    /* A prefetch cannot fault, so these offsets need no check. */
    const uintptr_t base = (uintptr_t)mapping->views[mapping->view_count - 1].base;
    for (int block = 0; block < SEG_BLOCKS; block++) {
        const seg_offset offset = seg_load(shared->blocks[block]);
        for (size_t at = 0; offset && at < BLOCK_BYTES; at += LINE_BYTES)
            __builtin_prefetch((const void *)(base + offset + at));
    }
}

void buckets_pass_on(const struct clock_line *line, struct bucket_counts *known,
                     const struct bucket_copy *copy, histogram *gained)
{
    const size_t first = gained->count;
    for (uint32_t left = copy->has_block; left; left &= left - 1) {
        const unsigned block = first_block(left);
        uint64_t *const before = block_of(known, block);
        const uint64_t *const counts = copy->counts[block];
        /* Which buckets have grown is a matter of chance, so they are found without a branch. */
        uint32_t grown = 0;
        for (unsigned i = SEG_BLOCK_BUCKETS; i-- > 0;)
            grown = 2 * grown + ((int64_t)(counts[i] - before[i]) > 0);

        for (; grown; grown &= grown - 1) {
            const unsigned i = (unsigned)__builtin_ctz(grown);
            const unsigned bucket = block * SEG_BLOCK_BUCKETS + i;
            if (bucket > log_bucket(UINT64_MAX, SEG_BUCKET_BITS))
                break;
            const uint64_t ns = line_duration(line, log_bucket_value(bucket, SEG_BUCKET_BITS));
            histogram_append(gained, first, log_bucket(ns, BUCKET_BITS), counts[i] - before[i]);
            before[i] = counts[i];
        }
    }
}

void buckets_free(struct bucket_counts *counts)
{
    for (int block = 0; block < SEG_BLOCKS; block++)
        free(counts->blocks[block]);
    *counts = (struct bucket_counts){0};
}
