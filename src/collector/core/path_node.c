#include "collector/core/path_node.h"

#include "collector/base/collector_state.h"

/* The private side of a node's baseline. */
struct node_baseline {
    struct seg_baseline *shared;
    seg_offset offset;
    _Atomic uint64_t *blocks[SEG_BLOCKS];
};

static _Atomic uint64_t *histogram_block(_Atomic uint64_t *blocks[SEG_BLOCKS],
                                         struct seg_histogram *shared, unsigned index,
                                         enum need need)
{
    if (!blocks[index]) {
        seg_offset offset = 0;
        blocks[index] = memory_shared(SEG_BLOCK_BUCKETS * sizeof(uint64_t), need, &offset);
        seg_store(shared->blocks[index], offset);
    }
    return blocks[index];
}

void node_add_to_histogram(struct path_node *node, uint64_t duration)
{
    const unsigned bucket = log_bucket(duration, SEG_BUCKET_BITS);
    _Atomic uint64_t *const block =
        histogram_block(node->blocks, &node->shared->histogram, bucket / SEG_BLOCK_BUCKETS,
                        node_need(&node->key, NEED_VITAL, NEED_GROUP_VITAL));
    if (block)
        seg_increment(&block[bucket % SEG_BLOCK_BUCKETS]);
}

static struct node_baseline *baseline_of(struct path_node *node)
{
    const enum need need = node_need(&node->key, NEED_PATH, NEED_GROUP);
    if (!node->baseline)
        node->baseline = memory_private(sizeof *node->baseline, need);
    struct node_baseline *const baseline = node->baseline;
    if (baseline && !baseline->shared) {
        baseline->shared = memory_shared(sizeof *baseline->shared, need, &baseline->offset);
        if (baseline->shared)
            seg_store(baseline->shared->stats.min, UINT64_MAX);
    }
    return baseline && baseline->shared ? baseline : NULL;
}

static bool copy_to_baseline(struct path_node *node)
{
    struct node_baseline *const baseline = baseline_of(node);
    if (!baseline)
        return false;

    for (unsigned index = 0; index < SEG_BLOCKS; index++) {
        if (!node->blocks[index])
            continue;
        if (!histogram_block(baseline->blocks, &baseline->shared->histogram, index,
                             node_need(&node->key, NEED_PATH, NEED_GROUP)))
            return false;
        for (unsigned i = 0; i < SEG_BLOCK_BUCKETS; i++)
            seg_store(baseline->blocks[index][i], seg_load_relaxed(node->blocks[index][i]));
    }
    const struct seg_stats *const from = &node->shared->stats;
    struct seg_stats *const to = &baseline->shared->stats;
    if (seg_load_relaxed(from->min) < seg_load_relaxed(to->min))
        seg_store(to->min, seg_load_relaxed(from->min));
    if (seg_load_relaxed(from->max) > seg_load_relaxed(to->max))
        seg_store(to->max, seg_load_relaxed(from->max));
    seg_measures_set(&baseline->shared->measures, &node->shared->measures);
    seg_store(to->pending_duration, seg_load_relaxed(from->pending_duration));
    seg_store(to->total, seg_load_relaxed(from->total));
    seg_store(to->count, seg_load_relaxed(from->count));
    seg_store(node->shared->earlier, baseline->offset);
    return true;
}

void node_hand_over(struct path_node *node, uint32_t serial)
{
    struct seg_node *const shared = node->shared;
    node->slowest_duration = 0;

    /* Without the memory the owner stays as it was, and the work shows under "exited threads". */
    if (seg_load_relaxed(shared->stats.count) && !copy_to_baseline(node))
        return;
    /* Release: a reader that sees the new owner sees the whole baseline. */
    seg_store(shared->owner, serial);
    seg_store(shared->stats.min, UINT64_MAX);
    seg_store(shared->stats.max, 0);
}

void node_keep_slowest(struct path_node *node, uint64_t duration, const char *text, size_t length)
{
    if (!node->slowest_metadata) {
        seg_offset offset = 0;
        node->slowest_metadata =
            memory_shared(sizeof(struct seg_seqlock_string),
                          node_need(&node->key, NEED_DETAIL, NEED_NEW_VALUE), &offset);
        seg_store(node->shared->slowest_metadata, offset);
    }
    node->slowest_duration = duration;
    if (node->slowest_metadata)
        seg_seqlock_string_write(node->slowest_metadata, duration, text, length);
}

void node_warn(const struct path_node *node, enum warning warning)
{
    collector_warn(warning);
    if (node)
        atomic_fetch_or_explicit(&node->shared->warnings, 1U << warning, memory_order_relaxed);
}
