/* Puts the descendants of a slow instance together. */
#pragma once

#include "reader/decode/saved.h"

/*
 * Gives `slow` its spans. `sheaves` may be null, and must have been found after the rings were
 * copied: a span that has left a ring is in a sheaf by then. Returns whether any has an id.
 */
bool descendants_gather(struct segment *segment, const struct seg_slow_table *table,
                        const struct rings_copy *rings, const sheaf_list *sheaves,
                        const struct span_copy *task, struct slow_instance *slow);
