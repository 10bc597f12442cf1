/* Receives SIGINT, SIGTERM, SIGHUP and SIGCHLD through a descriptor, so that no handler runs. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct caught_signal {
    int number;
    bool from_terminal; /* If so, the whole foreground process group has received it. */
    bool was_ignored;   /* It was ignored when itt-top started, so a launched program ignores it. */
};

/* Blocks the signals until itt-top exits. Returns the descriptor, or -1 with errno set. */
int signals_open(sigset_t *inherited_mask);
/* Returns false if no signal is pending. */
bool signals_take(int fd, struct caught_signal *caught);
