/* Who waits for whom: the locks of a scope over a window, and the sampled holders of mutexes. */
#pragma once

#include "model/query/row.h"

struct lock_user {
    const struct path *task; /* null for what happened outside any task */
    uint64_t ns;
};

typedef VEC(struct lock_user) lock_users;

/* Waits and holds that still go on are in the times, and not in the counts. */
struct lock {
    const struct process *process;
    const char *name, *type, *title;
    uint64_t waits, wait_ns, max_wait_ns, holds, hold_ns;
    uint64_t waiting_now;
    lock_users waiters, holders; /* the longest first */
};

typedef VEC(struct lock) lock_list;

/* The locks with the most waiting time come first. */
lock_list locks_in_scope(const struct window *window, const struct scope *scope);
void locks_free(lock_list *locks);

/* Whether a lock of this type is one of OpenMP's barriers, at which threads are meant to wait. */
static inline bool lock_type_is_barrier(const char *type)
{
    return strstr(type, "Barrier") != NULL;
}

/* The thread that holds the mutex which this thread waits for. Null if unknown or not listed. */
const struct thread_state *thread_mutex_holder(const struct snapshot *snapshot,
                                               const struct thread_state *thread);

/* The innermost nested task that a thread has open, or null. */
const struct open_task *thread_current_task(const struct snapshot *snapshot,
                                            const struct thread_state *thread);

/* The title of that task, or words such as "no task". */
const char *thread_task_title(const struct snapshot *snapshot, const struct thread_state *thread);

/* What a thread is blocked on, as wait_describe says of its newest sample. Allocated; or null. */
char *thread_describe_wait(const struct thread_state *thread);

/* "held by janitor (42), in compact". Allocated; null if the thread waits for no known holder. */
char *thread_describe_holder(const struct snapshot *snapshot, const struct thread_state *thread);
