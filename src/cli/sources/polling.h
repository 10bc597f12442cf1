/* Polling running processes at regular times: what live and launched sources have in common. */
#pragma once

#include "cli/sources/source.h"
#include "reader/watcher.h"

/* The state of such a source begins with this. */
struct polling {
    struct watcher watcher;
    struct waiter sampling; /* the timer for stacks */
    struct waiter space;    /* the timer for checking how full a small directory is */
    uint64_t free_bytes;    /* there, after the last poll */
};

/* `claim` is null unless the processes are a launched command's. */
void polling_open(struct source *source, const struct claim *claim);
void polling_close(struct source *source);

/* These are operations of a source. */
void polling_step(struct source *source, const struct sink *sink);
int64_t polling_due_ns(const struct source *source, int64_t until_ns);
int64_t polling_delay_ns(const struct source *source);
void polling_sample(struct source *source, unsigned hz);
