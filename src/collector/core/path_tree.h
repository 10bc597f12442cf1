/*
 * A thread's call tree. It has a node for each distinct path by which a task was reached, with the
 * statistics of the instances that ended there. Nodes are found through a hash table on their
 * parent and key, which only the owning thread uses.
 *
 * The slot of an exited thread is reused, but its nodes are never zeroed, because readers rely on
 * counts that only grow. When a new thread first uses a node, it saves a copy of the statistics so
 * far, the baseline, and then stores its serial (a number unique to the thread) as the owner. A
 * reader credits everything up to the baseline to exited threads, so sums stay exact however many
 * threads came and went between polls.
 */
#pragma once

#include "collector/core/name_table.h"

/* What sets a node apart from its siblings. */
struct node_key {
    struct interned_name *domain, *name;
    const struct path_node *link; /* the task that its parent id named, on any thread */
    uint32_t clock;               /* zero, or the number of a clock that the program supplies */
    enum kind kind;
};

/* The private side of a seg_node. Other threads may read its key, offset and merged_ fields. */
struct path_node {
    const struct path_node *parent;
    struct path_node *chain;     /* the next in its bucket of the tree's hash table */
    struct path_node *successor; /* the node that began next last time, at the same depth */
    struct seg_node *shared;
    uint64_t what; /* owner's serial << 32 | offset | SEG_WHAT_*, ready to be published */
    uint64_t
        owner_and_attributes; /* owner's serial xor tree_attributes_hash, to compare both at once */
    /* An instance that is within the threshold, and ends before the expiry, is not retained. */
    uint64_t slow_threshold, slow_threshold_expiry;
    struct node_key key;
    _Atomic uint64_t *blocks[SEG_HISTOGRAM_BLOCKS]; /* of its histogram, each made on first use */

    seg_offset offset;
    uint16_t depth;
    uint16_t merged_depth; /* its depth when links are followed in place of nesting */
    uint16_t link_count;   /* the links on that way to the root */
    bool has_children;     /* only its own thread reads this */
    uint64_t merged_hash;  /* of the path with links followed, the same on every thread */
    struct node_baseline *baseline;
    struct seg_seqlock_string *slowest_metadata;
    uint64_t slowest_duration;   /* of the present thread's instances that had metadata */
    struct event_starts *events; /* for an event: its starts that may yet end */
};

/* The priority of a node's allocations: `of_group` if it is a group, and otherwise `usual`. */
static inline enum alloc_priority
node_priority(const struct node_key *key, enum alloc_priority usual, enum alloc_priority of_group)
{
    return key->kind == KIND_GROUP ? of_group : usual;
}

/* Raises a warning, and marks the node's row with it. */
void node_warn(const struct path_node *node, enum warning warning);
/* Only marks the node, and counts no warning for the process. */
void node_mark(const struct path_node *node, enum warning warning);

/* Publishes the metadata of an instance, if it is the slowest so far to have any. */
void node_keep_if_slowest(struct path_node *node, uint64_t duration, const char *text,
                          size_t length);

/* Puts a duration in the node's histogram, making room as needed. */
void node_add_to_histogram(struct path_node *node, uint64_t duration);

struct path_tree {
    struct path_node **heads;
    unsigned shift;  /* turns a hash into an index of `heads` */
    uint32_t serial; /* of the thread that owns the slot */
    size_t count;
    _Atomic seg_offset *list_end;    /* where the next node is appended to the segment's list */
    struct path_node *others[KINDS]; /* made in advance, for when memory has run out */
};

/* The parent of every outermost task. */
extern struct path_node tree_root;

/* Makes the "(other)" nodes, and publishes all nodes in `list`. False without memory. */
bool tree_start(struct path_tree *tree, _Atomic seg_offset *list);

/* The slow half of tree_node, for a node that the present thread has not used before. */
struct path_node *tree_claim_node(struct path_tree *tree, const struct path_node *parent,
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

/* A key's attributes are its kind, clock and link. Their hash is zero for an ordinary task. */
static ALWAYS_INLINE uint64_t tree_attributes_hash(const struct node_key *key)
{
    const uint64_t attributes_hash = (uint64_t)key->kind << 32 | key->clock;
    return hash_mix(key->link ? key->link->merged_hash : 0, attributes_hash);
}

static ALWAYS_INLINE struct path_node **tree_head(const struct path_tree *tree,
                                                  const struct path_node *parent,
                                                  const struct interned_name *domain,
                                                  const struct interned_name *name,
                                                  uint64_t attributes_hash)
{
    const uint64_t mixed =
        (uintptr_t)parent * 9 + (uintptr_t)domain * 65 + (uintptr_t)name + attributes_hash;
    return &tree->heads[mixed * HASH_MULTIPLIER >> tree->shift];
}

static ALWAYS_INLINE bool tree_matches(const struct path_tree *tree, const struct path_node *node,
                                       const struct path_node *parent,
                                       const struct interned_name *domain,
                                       const struct interned_name *name, uint64_t attributes_hash)
{
    return node->key.name == name && node->parent == parent && node->key.domain == domain &&
           node->owner_and_attributes == (attributes_hash ^ tree->serial);
}

/* Finds a node that the present thread has used before. */
static ALWAYS_INLINE struct path_node *tree_find(const struct path_tree *tree,
                                                 const struct path_node *parent,
                                                 const struct interned_name *domain,
                                                 const struct interned_name *name,
                                                 uint64_t attributes_hash)
{
    struct path_node *node = *tree_head(tree, parent, domain, name, attributes_hash);
    while (likely(node) &&
           unlikely(!tree_matches(tree, node, parent, domain, name, attributes_hash)))
        node = node->chain;
    return node;
}

/*
 * Finds or makes the node. Without room for it, gives the "(other)" node of its kind, or null for a
 * facet. A facet's parent is a task's node in this tree, or the root.
 */
static inline struct path_node *tree_node(struct path_tree *tree, const struct path_node *parent,
                                          const struct node_key *key)
{
    struct path_node *const node =
        tree_find(tree, parent, key->domain, key->name, tree_attributes_hash(key));
    return likely(node) ? node : tree_claim_node(tree, parent, key);
}
