/* What hangs at one moment: threads that are deadlocked, and tasks that are stuck. */
#pragma once

#include "model/query/waits.h"

/* A process that has ended has no holders or stacks, so they come from its last moment alive. */
const struct snapshot *process_last_threads(const struct process *process,
                                            const struct snapshot *snapshot);

/* One thread of each cycle in which every thread waits for a mutex that the next one holds. */
thread_rows deadlock_find_cycles(const struct snapshot *snapshot);

/* The thread at the end of its chain of holders. Null if the chain runs into a deadlock. */
const struct thread_state *thread_last_holder(const struct snapshot *snapshot,
                                              const struct thread_state *thread);

/* A task that is open at the end of the window. */
struct open_entry {
    const struct process *process;
    const struct snapshot *snapshot;
    const struct open_task *task;
    const char *metadata; /* its own, or for a hang that of the nearest task around it; or null */
    bool is_hang;         /* it is stuck, or is the innermost task inside a stuck task */
};
typedef VEC(struct open_entry) open_entries;

/* Appends the open tasks in the scope. Of a stuck stack, only the innermost task is listed. */
void open_entries_add(open_entries *entries, const struct wait_survey *waits,
                      const struct scope *scope, const struct process *process);
