/*
 * The slow instances that a collector keeps, and their descendants.
 *
 * Keeping an instance copies none of its descendants: they stay in their threads' rings. Before a
 * ring loses spans, its thread saves those that descend from a kept or an open task, in a sheaf.
 * The reader puts an instance together from rings and sheaves.
 */
#pragma once

#include "segment/kin.h"

enum {
    SEG_SLOW_PLACES = 1024,
    SEG_SLOW_SPANS = 200, /* the longest descendants that a full-sized sheaf holds */
    SEG_SLOW_LOSSES = 251,
    SEG_SLOT_SHEAVES = 1024,
    SEG_NAME_WORDS = (LIMIT_THREAD_NAME_BYTES + 1) / 8,
};

/* `id` is zero while the place is free or being written. A reader loads it before and after. */
struct seg_slow {
    _Atomic uint64_t id;
    struct seg_saved_span saved; /* its node is one of the thread that ended it */
    struct seg_measures measures;
    _Atomic uint32_t thread;  /* the serial of that thread */
    _Atomic uint32_t is_leaf; /* see struct span_copy */
    _Atomic uint64_t thread_name[SEG_NAME_WORDS];
    struct seg_seqlock_string metadata; /* holds with SEG_SPAN_HAS_METADATA */
};

struct seg_slow_table {
    _Atomic uint32_t used; /* no place from here on has been taken */
    /* A ring has lost spans that are beneath links, or orphans of a class, and ended as late as
     * this.
     */
    _Atomic uint64_t links_gone_until, orphans_gone_until[KIN_ORPHAN_CLASSES];
    _Atomic uint64_t unlinked_until; /* the last time that a span's kin found no memory */
    /*
     * A task whose descendants found no sheaf raises the entry at its start modulo their number to
     * that start. Tasks that share the entry and began earlier come under the same doubt.
     */
    _Atomic uint64_t losses[SEG_SLOW_LOSSES];
    _Atomic seg_offset places[SEG_SLOW_PLACES]; /* each a seg_slow, made when first needed */
};

/* The longest descendants of one task that one thread has saved. Only its slot writes to it. */
struct seg_sheaf {
    _Atomic uint64_t version; /* odd during a write */
    _Atomic uint64_t key;     /* the task's kin_key, or zero if the sheaf is free */
    _Atomic uint64_t dropped; /* descendants that were too short for it */
    /* In each ring, the descendants before this number are in `spans` or in `dropped`. */
    _Atomic uint64_t saved_until[TIERS];
    _Atomic uint32_t count;
    seg_offset next; /* the slot's sheaves, newest first */
    _Atomic uint64_t thread_name[SEG_NAME_WORDS];
    struct seg_saved_span spans[];
};
