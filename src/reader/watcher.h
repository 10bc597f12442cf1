/* Finds the segments of the processes that are wanted, as they come and go, and polls them. */
#pragma once

#include "model/data/update.h"
#include "reader/system/procfs.h"
#include "util/map.h"

struct watch {
    const char *dir;
    pids pids;          /* these and their descendants; if none, everyone */
    uint64_t launcher;  /* if not zero, only its descendants, whose files we remove */
    bool leftovers;     /* also those that were dead before we came */
    size_t span_budget; /* for one moment, over all processes */
    struct catalog *catalog;
};

struct watcher {
    struct watch watch;
    struct map files;  /* struct file, by name and inode */
    struct map family; /* PIDs that descend from those asked for */
    strings dirs;      /* of processes that publish elsewhere, or in a container */
    struct update update;
    unsigned long polls;

    size_t seen, alive; /* processes */
    size_t other_users; /* segments that we may not read */
    strings problems;   /* one for each file that could not be read, with the reason */
};

/* `watch` must outlive it. */
void watcher_open(struct watcher *watcher, const struct watch *watch);
void watcher_poll(struct watcher *watcher, const struct sink *sink);
void watcher_close(struct watcher *watcher);
