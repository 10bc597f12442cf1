/*
 * A node is one path in one thread slot, with the statistics of the instances that ended there.
 *
 * The slot of an exited thread is reused, but its nodes are never zeroed, because readers rely on
 * counts that only grow. When a new thread first uses a node, it copies the statistics so far to a
 * baseline, and then stores its own serial as the owner. A reader credits everything up to the
 * baseline to exited threads, so sums stay exact however many threads came and went between polls.
 */
#pragma once

#include "collector/core/name_table.h"

/* What sets a node apart from its siblings. */
struct node_key {
    struct interned_name *domain, *name;
    const struct path_node *link; /* the task that its parent id named, on any thread */
    uint32_t clock;
    enum kind kind;
};

/* The private side of a seg_node. Other threads may read its key, offset and merged_ fields. */
struct path_node {
    const struct path_node *parent;
    struct path_node *chain;     /* the next in its bucket of the tree's hash table */
    struct path_node *successor; /* the node that began next last time, at the same depth */
    struct seg_node *shared;
    uint64_t what; /* owner's serial << 32 | offset | SEG_WHAT_*, ready to be published */
    uint64_t owner_and_variant; /* owner's serial xor tree_variant, to compare both at once */
    /* An instance is not slow if it is within the threshold, and ends before that expires. */
    uint64_t slow_threshold, slow_threshold_expiry;
    struct node_key key;
    _Atomic uint64_t *blocks[SEG_BLOCKS]; /* of its histogram, each made on first use */

    seg_offset offset;
    uint16_t depth;
    uint16_t merged_depth; /* its depth when links are followed in place of nesting */
    uint16_t link_count;   /* the links on that way to the root */
    bool has_children;     /* only its own thread reads this */
    uint64_t merged_hash;  /* of the path with links followed, the same on every thread */
    struct node_baseline *baseline;
    struct seg_seqlock_string *slowest_metadata;
    uint64_t slowest_duration; /* of the present thread's instances that had metadata */
    struct event_starts *events;
};

/* The priority of a node's allocations: `of_group` if it is a group, and otherwise `usual`. */
static inline enum need node_need(const struct node_key *key, enum need usual, enum need of_group)
{
    return key->kind == KIND_GROUP ? of_group : usual;
}

/* Raises a warning, and marks the node's row with it. */
void node_warn(const struct path_node *node, enum warning warning);

/* Makes the statistics so far the baseline, and gives the node to the thread with this serial. */
void node_hand_over(struct path_node *node, uint32_t serial);

/* Publishes the metadata of an instance that is the slowest so far to have any. */
void node_keep_slowest(struct path_node *node, uint64_t duration, const char *text, size_t length);

/* Puts a duration in the node's histogram, making room as needed. */
void node_add_to_histogram(struct path_node *node, uint64_t duration);

/* Times are in ticks. Call before the instance is counted, since readers watch the count. */
static inline void node_add_measure(const struct path_node *node, enum measure measure,
                                    uint64_t amount)
{
    seg_measures_add(&node->shared->measures, measure, amount);
}
