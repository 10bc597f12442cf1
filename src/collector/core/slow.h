/*
 * Chooses the slow instances to keep, in one table for the process. It takes no lock.
 *
 * A row keeps its three slowest. Of the others it keeps the slowest of the present period, which
 * lasts about two minutes, and that of the period before if it was slower. When the table is full,
 * the shortest instance of any row gives way.
 */
#pragma once

#include "collector/base/compiler.h"
#include "collector/core/open_lists.h"
#include "collector/core/pair_list.h"
#include "collector/core/path_node.h"
#include "segment/slow.h"

/* The benchmark builds a collector without all this, to measure what it costs. */
#ifndef SLOW_IS_KEPT
#define SLOW_IS_KEPT 1
#endif

/* What one slot needs to keep instances. */
struct keeper {
    const struct seg_slot *slot;
    uint64_t kept_until; /* the latest end of a kept instance that may have tasks in it */
    uint64_t offers_due; /* see budget_spend */
};

/* Whether an instance that ends at `now`, in ticks, is to go to slow_offer. Few are. */
static ALWAYS_INLINE bool slow_may_keep(const struct path_node *node, uint64_t duration,
                                        uint64_t now)
{
    return SLOW_IS_KEPT && unlikely(duration > node->slow_bar || now >= node->slow_bar_until);
}

struct slow_candidate {
    struct path_node *node;
    struct span_copy span;
    const struct pair_list *metadata;    /* or null */
    const struct seg_measures *measures; /* or null */
    bool is_given;                       /* the program gave one of its times */
};

/*
 * Keeps the instance if it is slow enough, and sets the node's bar. Call it while the task still
 * shows as open, so that other threads always find it either open or kept.
 */
void slow_offer(struct keeper *keeper, const struct slow_candidate *candidate, uint64_t now);

/* Visits the kept instances that ended at `since` or later. */
void slow_visit(uint64_t since, open_visitor *visit, void *context);

/* Says that some descendants of the task which began at `start` are lost, and were not counted. */
void slow_note_loss(uint64_t start);

/* Says that a span beneath a link has just been recorded without its kin. */
void slow_note_unlinked(void);

/* Says that a ring is losing these spans. */
void slow_note_gone(const struct kin_summary *summary);

/* Stores the name of the slot's thread, which is the caller unless it has exited. */
void keeper_store_name(const struct keeper *keeper, _Atomic uint64_t words[SEG_NAME_WORDS]);
