/*
 * Before a ring overwrites spans, finds the retained and open tasks that those spans descend from,
 * and spills the spans to the child span buffers of those tasks. A ring does this for a quarter of
 * its spans at a time, so ending a task costs nothing more. See segment/slow_layout.h.
 */
#pragma once

#include "collector/core/child_buffers.h"

/* What one slot needs in order to spill. */
struct spill {
    /* Whether the slot has ever had spans with a trace id or given times, and async spans. */
    bool has_linked_or_given, has_async;
    const struct open_list *stack;
    struct slow_writer writer;
    struct child_buffers buffers;
};

void spill_spans(struct spill *spill, const struct evicted_spans *evicted);
