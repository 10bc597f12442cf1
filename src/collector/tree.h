/* A thread's tree of paths: one node for each distinct way that a task was reached. */
#pragma once

#include "collector/calls.h"
#include "collector/names.h"

/* What sets a node apart from its siblings. */
struct node_key {
    struct name *domain, *name;
    const struct node *link; /* the task that `parentid` named, on any thread */
    uint32_t clock;
    enum kind kind;
};

/* The private side of a seg_node. Other threads may read `key` and what follows, which is fixed. */
struct node {
    const struct node *parent;
    struct node *chain;
    struct node *follower; /* what began after it last time, at the same depth */
    struct seg_node *shared;
    uint64_t what; /* owner's serial << 32 | offset, ready to be published */
    uint64_t tag;  /* owner's serial, xor tree_variant */
    struct node_key key;
    _Atomic uint64_t *blocks[SEG_BLOCKS];

    seg_offset offset;
    uint16_t depth, merged_depth, links;
    uint64_t merged_hash; /* of its place in the merged tree, the same on every thread */
    struct earlier *earlier;
    struct seg_textbox *slowest_metadata;
};

struct tree {
    struct node **heads;
    unsigned shift;  /* turns a hash into an index of `heads` */
    uint32_t serial; /* of the thread that owns the slot */
    size_t count;
    _Atomic seg_offset *list_end;
    struct node *others[KINDS]; /* made in advance, for when memory has run out */
};

/* The parent of every outermost task. */
extern struct node tree_root;

/* Takes the memory for the "(other)" nodes from the caller, so that it cannot fail halfway. */
struct tree_reserve {
    struct node nodes[KINDS];
    struct node *heads[32];
};
struct tree_shared_reserve {
    struct {
        _Alignas(SEG_ALIGN) struct seg_node node;
    } others[KINDS];
};
void tree_start(struct tree *tree, _Atomic seg_offset *list, struct tree_reserve *reserve,
                struct tree_shared_reserve *shared, seg_offset shared_offset);

/* Finds or makes the node. Without room for it, gives the "(other)" node of its kind. */
struct node *tree_node(struct tree *tree, const struct node *parent, const struct node_key *key);

/* The link to use for a task under `parent` that names `target` as its parent; may be null. */
const struct node *tree_link(const struct node *parent, const struct node *target);

/* Raises a warning, and marks the node's row with it. */
void node_warn(const struct node *node, enum warning warning);

/* A hash of the rarer parts of a key. Zero for a task with no link, on the ordinary clock. */
static ALWAYS_INLINE uint64_t tree_variant(const struct node_key *key)
{
    const uint64_t kind_and_clock = (uint64_t)key->kind << 32 | key->clock;
    return hash_mix(key->link ? key->link->merged_hash : 0, kind_and_clock);
}

static ALWAYS_INLINE struct node **tree_head(const struct tree *tree, const struct node *parent,
                                             const struct name *domain, const struct name *name,
                                             uint64_t variant)
{
    const uint64_t mixed =
        (uintptr_t)parent * 9 + (uintptr_t)domain * 65 + (uintptr_t)name + variant;
    return &tree->heads[mixed * UINT64_C(0x9e3779b97f4a7c15) >> tree->shift];
}

static ALWAYS_INLINE bool tree_is(const struct tree *tree, const struct node *node,
                                  const struct node *parent, const struct name *domain,
                                  const struct name *name, uint64_t variant)
{
    return node->key.name == name && node->parent == parent && node->key.domain == domain &&
           node->tag == (variant ^ tree->serial);
}

/* Finds a node that the present thread has used before. */
static ALWAYS_INLINE struct node *tree_find(const struct tree *tree, const struct node *parent,
                                            const struct name *domain, const struct name *name,
                                            uint64_t variant)
{
    struct node *node = *tree_head(tree, parent, domain, name, variant);
    while (likely(node) && unlikely(!tree_is(tree, node, parent, domain, name, variant)))
        node = node->chain;
    return node;
}
