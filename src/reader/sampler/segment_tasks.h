/* What the sampler reads from a segment between polls: its threads, and their tasks at a time. */
#pragma once

#include "reader/decode/state.h"

struct slot_user {
    const struct seg_slot *slot;
    uint32_t serial;
    pid_t tid; /* in the process's own PID namespace */
};

typedef VEC(struct slot_user) slot_users;

/*
 * Replaces the list with the threads that live and are not ignored. Raises `newest_serial` to the
 * newest thread's, and returns how many of the threads after the old one have ended already.
 */
uint32_t tasks_list_threads(struct segment *segment, slot_users *users, uint32_t *newest_serial);

/* Its slot is null if it has none. The name is empty unless the thread gave one through ITT. */
struct slot_user tasks_find_thread(struct segment *segment, pid_t tid,
                                   char name[LIMIT_METADATA_BYTES + 1]);

/* Whether a thread could be in a task that the segment does not show, as after standby. */
bool tasks_may_be_unseen(struct segment *segment);

struct task_at {
    const struct path *path; /* null outside any task */
    bool is_enclosing;       /* it may have been in a shorter task, whose span is overwritten */
};

/* The innermost task at a moment not long past. */
struct task_at tasks_find(struct segment *segment, const struct slot_user *user, int64_t time_ns);
