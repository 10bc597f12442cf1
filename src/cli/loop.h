/* The one place where itt-top waits: for descriptors and for timers. */
#pragma once

#include "util/vec.h"

/* Its owner may change the fields at any time. */
struct waiter {
    int fd;         /* it is woken while this is readable; negative for none */
    int64_t due_ns; /* or once at this time, as from timebase_now; zero for never */
    void (*wake)(void *context);
    void *context;
};

/* All zeros is an empty loop. */
struct loop {
    VEC(struct waiter *) waiters;
};

/* The waiter must stay at its address until it is removed. Do not call these from `wake`. */
void loop_add(struct loop *loop, struct waiter *waiter);
void loop_remove(struct loop *loop, const struct waiter *waiter);

/* Waits until a waiter is ready, and wakes all that are, in the order in which they were added. */
void loop_turn(struct loop *loop);
void loop_free(struct loop *loop);
