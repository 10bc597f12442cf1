/* The event loop: the one place where itt-top waits for descriptors, timers and signals. */
#pragma once

#include <signal.h>

#include "util/vec.h"

/* A callback for a descriptor, a timer or both. Its owner may change the fields at any time. */
struct loop_handler {
    int fd;         /* The callback runs while this is readable. Negative for none. */
    int64_t due_ns; /* It also runs once at this time of timebase_now. Zero for never. */
    void (*callback)(void *context);
    void *context;
};

struct event_loop {
    VEC(struct loop_handler *) handlers; /* A callback must not add to these. */
    int signal_fd;                       /* Delivers SIGINT, SIGTERM, SIGHUP and SIGCHLD. */
    sigset_t inherited_mask;             /* The mask to restore in a launched program. */
};

struct caught_signal {
    int number;
    bool from_terminal; /* If so, the whole foreground process group has received it. */
    bool was_ignored;   /* It was ignored when itt-top started, so a launched program ignores it. */
};

/* Blocks the signals until itt-top exits. Returns false, with errno set, on failure. */
bool loop_open(struct event_loop *loop);
/* Returns false if no signal is pending. */
bool loop_take_signal(const struct event_loop *loop, struct caught_signal *caught);
/* Waits until a handler is ready, and then calls all that are ready, in order. */
void loop_run_once(struct event_loop *loop);
