/* Polls the segments of running processes, and samples their stacks between polls. */
#pragma once

#include "cli/options.h"
#include "reader/sampler/budget.h"
#include "reader/watcher.h"

/* A process that -p names but that has published nothing, with the reason. */
struct uncollected_process {
    pid_t pid;
    struct problem problem;
};

struct live {
    struct watcher watcher;
    struct sampling_budget budget; /* Its rates are zero if there is none. */
    pid_t tracer;           /* The process that would stop threads for --interrupt, or zero. */
    int64_t space_check_ns; /* When to check the free space in the directory of segments. */
    uint64_t free_bytes;    /* That space, after the last poll. */
    VEC(struct uncollected_process) uncollected;
};

/* `span_budget` is the most spans to take in a poll. `launcher` is null with no program. */
struct live *live_open(const struct options *options, struct catalog *catalog, size_t span_budget,
                       const struct launcher_file *launcher);
void live_close(struct live *live);
void live_poll(struct live *live, const struct sink *sink);

/* When live_sample_and_check should be called next. */
int64_t live_next_due_ns(const struct live *live);
/* Samples stacks and checks the free space, if due. Returns whether to poll early. */
bool live_sample_and_check(struct live *live);

/* Also watches this process and its descendants. Returns null, or an allocated error message. */
char *live_add_target(struct live *live, pid_t pid);

/*
 * After the first poll, tells the sink why each process that -p names shows nothing. Returns false
 * if none of them shows anything, and waiting cannot change that.
 */
bool live_diagnose_pids(struct live *live, const struct options *options, const struct sink *sink);
