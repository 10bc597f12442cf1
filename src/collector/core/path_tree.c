#include "collector/core/path_tree.h"

#include "collector/base/collector_state.h"

enum { FIRST_HEADS_LOG2 = 5 };

struct path_node tree_root;

/* The private side of a baseline: a node's statistics when its present thread first used it. */
struct node_baseline {
    struct seg_baseline *shared;
    seg_offset offset;
    _Atomic uint64_t *blocks[SEG_HISTOGRAM_BLOCKS];
};

static _Atomic uint64_t *histogram_block(_Atomic uint64_t *blocks[SEG_HISTOGRAM_BLOCKS],
                                         struct seg_histogram *shared, unsigned index,
                                         enum alloc_priority priority)
{
    if (!blocks[index]) {
        seg_offset offset = 0;
        blocks[index] = memory_shared(SEG_BLOCK_BUCKETS * sizeof(uint64_t), priority, &offset);
        seg_store(shared->blocks[index], offset);
    }
    return blocks[index];
}

void node_add_to_histogram(struct path_node *node, uint64_t duration)
{
    const unsigned bucket = log_bucket(duration, SEG_BUCKET_BITS);
    _Atomic uint64_t *const block =
        histogram_block(node->blocks, &node->shared->histogram, bucket / SEG_BLOCK_BUCKETS,
                        node_priority(&node->key, PRIORITY_ESSENTIAL, PRIORITY_GROUP_ESSENTIAL));
    if (block)
        seg_increment(&block[bucket % SEG_BLOCK_BUCKETS]);
}

static bool copy_to_baseline(struct path_node *node)
{
    const enum alloc_priority priority = node_priority(&node->key, PRIORITY_NORMAL, PRIORITY_GROUP);
    if (!node->baseline && !(node->baseline = memory_private(sizeof *node->baseline, priority)))
        return false;
    struct node_baseline *const baseline = node->baseline;
    if (!baseline->shared) {
        if (!(baseline->shared =
                  memory_shared(sizeof *baseline->shared, priority, &baseline->offset)))
            return false;
        seg_store(baseline->shared->stats.min, UINT64_MAX);
    }

    for (unsigned index = 0; index < SEG_HISTOGRAM_BLOCKS; index++) {
        if (!node->blocks[index])
            continue;
        if (!histogram_block(baseline->blocks, &baseline->shared->histogram, index, priority))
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

void node_keep_if_slowest(struct path_node *node, uint64_t duration, const char *text,
                          size_t length)
{
    if (duration < node->slowest_duration)
        return;
    if (!node->slowest_metadata) {
        seg_offset offset = 0;
        node->slowest_metadata =
            memory_shared(sizeof(struct seg_seqlock_string),
                          node_priority(&node->key, PRIORITY_LOW, PRIORITY_NEW_VALUE), &offset);
        seg_store(node->shared->slowest_metadata, offset);
    }
    node->slowest_duration = duration;
    if (node->slowest_metadata)
        seg_seqlock_string_write(node->slowest_metadata, duration, text, length);
}

void node_mark(const struct path_node *node, enum warning warning)
{
    atomic_fetch_or_explicit(&node->shared->warnings, 1U << warning, memory_order_relaxed);
}

void node_warn(const struct path_node *node, enum warning warning)
{
    collector_warn(warning);
    if (node)
        node_mark(node, warning);
}

static void add_to_table(struct path_tree *tree, struct path_node *node)
{
    struct path_node **const head = tree_head(tree, node->parent, node->key.domain, node->key.name,
                                              tree_attributes_hash(&node->key));
    node->chain = *head;
    *head = node;
}

/* Keeps chains short. Without the memory they get longer, and everything still works. */
static void grow_table(struct path_tree *tree, enum alloc_priority priority)
{
    const size_t size = (size_t)1 << (64 - tree->shift);
    struct path_node **const old = tree->heads;
    struct path_node **const grown =
        tree->count * 4 > size ? memory_private(size * 4 * sizeof(struct path_node *), priority)
                               : NULL;
    if (!grown)
        return;

    tree->heads = grown;
    tree->shift -= 2;
    for (size_t i = 0; i < size; i++) {
        for (struct path_node *node = old[i], *next; node; node = next) {
            next = node->chain;
            add_to_table(tree, node);
        }
    }
}

static struct path_node *make_node(struct path_tree *tree, const struct path_node *parent,
                                   const struct node_key *key, enum alloc_priority priority)
{
    if (!name_publish(key->domain) || !name_publish(key->name))
        return NULL;
    seg_offset offset = 0;
    struct seg_node *const shared = memory_shared(sizeof *shared, priority, &offset);
    struct path_node *const node = shared ? memory_private(sizeof *node, priority) : NULL;
    if (!node)
        return NULL;

    const struct path_node *const above = key->link ? key->link : parent;
    *node = (struct path_node){.parent = parent, .key = *key, .shared = shared, .offset = offset};
    node->owner_and_attributes = tree_attributes_hash(key);
    node->depth = (uint16_t)(parent->depth + 1);
    node->merged_depth = (uint16_t)(above->merged_depth + 1);
    node->link_count = (uint16_t)(above->link_count + (key->link != NULL));
    node->merged_hash = hash_mix(hash_mix(above->merged_hash + 1, (uintptr_t)key->domain),
                                 (uintptr_t)key->name ^ tree_attributes_hash(key));

    shared->parent = parent->offset;
    shared->link = key->link ? key->link->offset : 0;
    shared->domain = name_publish(key->domain);
    shared->name = name_publish(key->name);
    shared->kind = key->kind;
    shared->clock = key->clock;
    seg_store(shared->stats.min, UINT64_MAX);
    seg_store(*tree->list_end, offset);
    tree->list_end = &shared->next;
    tree->count++;
    add_to_table(tree, node);
    grow_table(tree, priority);
    return node;
}

bool tree_start(struct path_tree *tree, _Atomic seg_offset *list)
{
    tree->heads =
        memory_private(sizeof(struct path_node *) << FIRST_HEADS_LOG2, PRIORITY_ESSENTIAL);
    tree->shift = 64 - FIRST_HEADS_LOG2;
    tree->list_end = list;
    for (enum kind kind = 0; tree->heads && kind < KINDS; kind++) {
        const struct node_key key = {
            .domain = &overflow_name, .name = &overflow_name, .kind = kind};
        if (!(tree->others[kind] = make_node(tree, &tree_root, &key, PRIORITY_ESSENTIAL)))
            return false;
    }
    return tree->heads != NULL;
}

/* Nodes change hands one by one, on first use, so that taking over a large slot costs nothing. */
static void take_ownership(const struct path_tree *tree, struct path_node *node)
{
    node->what = (uint64_t)tree->serial << 32 | node->offset |
                 (node->key.kind == KIND_TASK ? 0U : SEG_WHAT_ASYNC) |
                 (node->key.clock ? SEG_WHAT_USER_CLOCK : 0U);
    node->owner_and_attributes = tree_attributes_hash(&node->key) ^ tree->serial;
    node->slowest_duration = 0;

    /* Without the memory the owner stays as it was, and the work shows under "exited threads". */
    if (seg_load_relaxed(node->shared->stats.count) && !copy_to_baseline(node))
        return;
    /* Release: a reader that sees the new owner sees the whole baseline. */
    seg_store(node->shared->owner, tree->serial);
    seg_store(node->shared->stats.min, UINT64_MAX);
    seg_store(node->shared->stats.max, 0);
}

struct path_node *tree_claim_node(struct path_tree *tree, const struct path_node *parent,
                                  const struct node_key *key)
{
    const uint64_t attributes_hash = tree_attributes_hash(key);
    struct path_node *node = *tree_head(tree, parent, key->domain, key->name, attributes_hash);
    while (node && (node->key.name != key->name || node->parent != parent ||
                    node->key.domain != key->domain ||
                    (node->owner_and_attributes ^ node->what >> 32) != attributes_hash))
        node = node->chain;

    /* The group "(other)" has a higher priority than the groups of single values. */
    const enum alloc_priority of_group =
        key->name->text == overflow_name.text ? PRIORITY_GROUP_ESSENTIAL : PRIORITY_GROUP;
    if (!node)
        node = make_node(tree, parent, key, node_priority(key, PRIORITY_NORMAL, of_group));
    if (!node && key->kind < KINDS)
        node = tree->others[key->kind];
    if (node && node->what >> 32 != tree->serial)
        take_ownership(tree, node);
    return node;
}
