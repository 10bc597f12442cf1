/* Finds a row's slowest instance among the spans that are still in memory. */
#pragma once

#include "model/query/table.h"

/* One instance. It points into the session, so it is good until the next moment. */
struct instance {
    const struct process *process;
    const struct thread *thread;
    struct span span;
    bool is_open;
};

/* Prefers instances in the window, and counts open ones at their age. False if there is none. */
bool slowest_find(const struct window *window, const struct scope *scope, const struct table *table,
                  const struct path *row_path, struct instance *slowest);

/* Whether the row had an instance in the window that was clearly slower than `held`. */
bool slowest_is_gone(const struct window *window, const struct table *table, const struct row *row,
                     const struct instance *held);

/* The share of its path's instances that were faster than the span; negative if it is alone. */
double slowest_share_faster(const struct process *process, const struct span *span);
