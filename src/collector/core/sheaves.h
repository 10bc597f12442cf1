/*
 * A slot's sheaves. Each holds the longest descendants of one kept or open task, from among the
 * spans that the slot's rings have lost. No other thread touches them.
 */
#pragma once

#include "collector/core/slow.h"

enum { SHEAF_HEADS = 64 };

struct sheaves {
    _Atomic seg_offset *published;
    struct sheaf **heads; /* of those in use, by key; made on first use */
    struct sheaf *all, *free_small, *free_large;
    uint32_t made, in_use, in_use_after_sweep;
};

/* Some consecutive spans of a ring. */
struct leaving {
    const struct seg_span *spans;
    const struct seg_kin *kins; /* or null */
    size_t count;
    unsigned tier;
    uint64_t until; /* the number of the span after the last */
};

/* Saves those that descend from the task. If it has no room, it notes the loss. */
void sheaves_save(struct sheaves *sheaves, const struct keeper *keeper,
                  const struct span_copy *task, const struct leaving *leaving,
                  const struct kin_summary *summary);
