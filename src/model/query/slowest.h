/* Finds a row's slowest instance among the spans that are held. */
#pragma once

#include "model/query/table.h"

/* One instance. It points into the session, so it is good until the next moment. */
struct instance {
    const struct process *process;
    const struct thread *thread;
    struct span span;
    bool is_open;
};

/* Prefers those in the window, and counts open ones at their age. False if none is held. */
bool slowest_held(const struct window *window, const struct scope *scope, const struct table *table,
                  const struct path *row_path, struct instance *slowest);
