/* What the sampler reads from a segment between polls: its threads, and their tasks at a time. */
#pragma once

#include "reader/decode/state.h"

struct slot_user {
    const struct seg_slot *slot;
    uint32_t serial;
    pid_t tid; /* in the process's own PID namespace */
};

typedef VEC(struct slot_user) slot_users;

/* Replaces the list with the threads that live and are not ignored. */
void tasks_list_threads(struct segment *segment, slot_users *users);

struct task_at {
    const struct path *path; /* null outside any task */
    bool is_enclosing;       /* it may have been in a shorter task, whose span is overwritten */
};

/* The innermost task at a moment not long past. */
struct task_at tasks_find(struct segment *segment, const struct slot_user *user, int64_t time_ns);
