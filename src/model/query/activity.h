/* How busy each thread of a scope was over the window, and what it is in now. */
#pragma once

#include "model/query/scope.h"

struct activity {
    const struct process *process;
    const struct snapshot *snapshot;
    const struct thread_state *thread; /* null in a sum */
    double busy_ns;                    /* inside any of the scope's ordinary tasks */
    double cpu_ns;                     /* negative if unknown */
    double count;
    uint64_t open_count;
    const struct open_task *current; /* its innermost; or null */
};
typedef VEC(struct activity) activities;

/* By process, then by thread. */
activities activity_of_threads(const struct window *window, const struct scope *scope);
void activity_add(struct activity *sum, const struct activity *more);
