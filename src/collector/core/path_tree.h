/*
 * A thread's call tree, with one node for each distinct path by which a task was reached. Nodes are
 * found through a hash table on their parent and key, which only the owning thread uses.
 */
#pragma once

#include "collector/base/compiler.h"
#include "collector/core/path_node.h"

struct path_tree {
    struct path_node **heads;
    unsigned shift;  /* turns a hash into an index of `heads` */
    uint32_t serial; /* of the thread that owns the slot */
    size_t count;
    _Atomic seg_offset *list_end;
    struct path_node *others[KINDS]; /* made in advance, for when memory has run out */
};

/* The parent of every outermost task. */
extern struct path_node tree_root;

/* The caller of tree_start gives it this memory for the "(other)" nodes, so it cannot fail. */
struct tree_reserve {
    struct path_node nodes[KINDS];
    struct path_node *heads[32];
};
struct tree_shared_reserve {
    struct {
        _Alignas(SEG_ALIGN) struct seg_node node;
    } others[KINDS];
};
void tree_start(struct path_tree *tree, _Atomic seg_offset *list, struct tree_reserve *reserve,
                struct tree_shared_reserve *shared, seg_offset shared_offset);

/*
 * Finds or makes the node. Without room for it, gives the "(other)" node of its kind, or null for a
 * facet. A facet's parent is a task's node in this tree, or the root.
 */
struct path_node *tree_node(struct path_tree *tree, const struct path_node *parent,
                            const struct node_key *key);

/* Without these limits, tasks that each name the previous as parent would make endless paths. */
enum { TREE_MAX_LINKS = 8, TREE_DEEPEST_LINK_TARGET = 64 };

/* The link to use for a task under `parent` that names `target` as its parent; may be null. */
static ALWAYS_INLINE const struct path_node *tree_link(const struct path_node *parent,
                                                       const struct path_node *target)
{
    const bool says_nothing_new = !target || target->merged_hash == parent->merged_hash;
    if (says_nothing_new || target->link_count >= TREE_MAX_LINKS ||
        target->merged_depth > TREE_DEEPEST_LINK_TARGET)
        return NULL;
    return target;
}

/* The variant is a hash of a key's kind, clock and link. It is zero for an ordinary nested task. */
static ALWAYS_INLINE uint64_t tree_variant(const struct node_key *key)
{
    const uint64_t kind_and_clock = (uint64_t)key->kind << 32 | key->clock;
    return hash_mix(key->link ? key->link->merged_hash : 0, kind_and_clock);
}

static ALWAYS_INLINE struct path_node **
tree_head(const struct path_tree *tree, const struct path_node *parent,
          const struct interned_name *domain, const struct interned_name *name, uint64_t variant)
{
    const uint64_t mixed =
        (uintptr_t)parent * 9 + (uintptr_t)domain * 65 + (uintptr_t)name + variant;
    return &tree->heads[mixed * HASH_MULTIPLIER >> tree->shift];
}

static ALWAYS_INLINE bool tree_matches(const struct path_tree *tree, const struct path_node *node,
                                       const struct path_node *parent,
                                       const struct interned_name *domain,
                                       const struct interned_name *name, uint64_t variant)
{
    return node->key.name == name && node->parent == parent && node->key.domain == domain &&
           node->owner_and_variant == (variant ^ tree->serial);
}

/* Finds a node that the present thread has used before. */
static ALWAYS_INLINE struct path_node *tree_find(const struct path_tree *tree,
                                                 const struct path_node *parent,
                                                 const struct interned_name *domain,
                                                 const struct interned_name *name, uint64_t variant)
{
    struct path_node *node = *tree_head(tree, parent, domain, name, variant);
    while (likely(node) && unlikely(!tree_matches(tree, node, parent, domain, name, variant)))
        node = node->chain;
    return node;
}
