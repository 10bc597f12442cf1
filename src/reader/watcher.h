/* Finds the segments of the processes that are wanted, as they come and go, and polls them. */
#pragma once

#include "reader/launcher_file.h"
#include "reader/losses.h"
#include "reader/process_tree.h"
#include "reader/sampler/sampler.h"

struct watch {
    const char *dir;
    pids pids;                 /* these and their descendants; if none, everyone */
    const struct claim *claim; /* if not null, only our descendants, whose files we remove */
    bool leftovers;            /* also those that were dead before we came */
    size_t span_budget;        /* for one moment, over all processes */
    struct catalog *catalog;
    /* We will poll again, so collectors wake from standby, and brief processes leave their files.
     */
    bool wakes;
};

struct watcher {
    struct watch watch;
    struct map directories;
    struct map files;  /* struct file, by name and inode */
    struct map chosen; /* a pointer to the struct file, by the id of its segment */
    struct family family;
    int64_t opened_boot_ns, family_updated_ns;
    struct update update;
    struct sampler *sampler;       /* its rate may be set at any time */
    unsigned long polls, searches; /* each poll begins with a search for files */

    size_t seen, alive; /* processes */
    struct obstacles obstacles;
    struct losses losses;
    struct counted_failures counted; /* of the claim */
    bool has_lost;
};

/* What `watch` points to must outlive it. */
void watcher_open(struct watcher *watcher, const struct watch *watch);
/* Gives the sink an update of each process, then the problems that have changed, then a moment. */
void watcher_poll(struct watcher *watcher, const struct sink *sink);
/* To be called at sampler_due_ns. Samples stacks, also of processes that no poll has seen yet. */
void watcher_sample(struct watcher *watcher);
/*
 * Whether a process that was asked for is missing, or cut short. Files that anyone could have put
 * in the directory are problems, but do not count here.
 */
bool watcher_is_partial(const struct watcher *watcher);
void watcher_close(struct watcher *watcher);
