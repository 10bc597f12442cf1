/*
 * What the live and the launched source share: they poll the segments of running processes at
 * regular times, and sample their stacks in between.
 */
#pragma once

#include "cli/sources/source.h"
#include "reader/watcher.h"

/* This must be the first member of the state of such a source. */
struct polling {
    struct watcher watcher;
    struct loop_handler sample_timer, space_timer;
    uint64_t free_bytes; /* In the directory of segments, after the last poll. */
};

/* `launcher` is the launcher's file, or null if no program is launched. Close `watcher` when done.
 */
void polling_open(struct source *source, const struct launcher_file *launcher);
/* Samples stacks from now on, `hz` times a second. Zero stops sampling. */
void polling_set_sample_rate(struct source *source, unsigned hz);

/* These are operations of a source. */
void polling_step(struct source *source, const struct sink *sink);
int64_t polling_due_ns(const struct source *source, int64_t until_ns);
int64_t polling_delay_ns(const struct source *source);
