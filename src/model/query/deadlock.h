/* Who waits for whom: the holders of mutexes, and circles of them. */
#pragma once

#include "model/data/update.h"

/* The thread that holds the mutex for which this one waits. Null if it has no row, or is unknown.
 */
const struct thread_state *deadlock_holder(const struct snapshot *snapshot,
                                           const struct thread_state *thread);

/* The innermost nested task that a thread has open, or null. */
const struct open_task *deadlock_task_of(const struct snapshot *snapshot,
                                         const struct thread_state *thread);

/* "held by janitor, in compact table". Allocated; null if the thread waits for no known holder. */
char *deadlock_describe_holder(const struct snapshot *snapshot, const struct thread_state *thread);

/* One sentence for each circle of threads that wait for one another. */
strings deadlock_describe_circles(const struct snapshot *snapshot);
