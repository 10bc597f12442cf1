/* The signals that ask itt-top to stop, and SIGCHLD, read from a descriptor. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct signals {
    int fd;
    sigset_t inherited_mask; /* for a command that we start */
};

struct caught_signal {
    int number;
    bool from_terminal; /* so the whole foreground process group has had it */
    bool was_ignored;   /* when we were started, so a command of ours ignores it too */
};

/* Returns false, with errno set, on failure. The signals stay blocked until itt-top exits. */
bool signals_open(struct signals *signals);
/* Returns false if none is waiting. */
bool signals_take(const struct signals *signals, struct caught_signal *caught);
void signals_close(const struct signals *signals);
