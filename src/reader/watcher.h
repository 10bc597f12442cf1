/*
 * The watcher is the live source of updates. At each poll it scans directories for segment files,
 * chooses those of the processes that are wanted, and has reader/decode turn each into an update
 * for a sink. It also runs the sampler, and reports the processes that it could not see. While the
 * sampler is on, the processes that were asked for are shown even if they have no segment.
 *
 * A watcher that has a launcher file belongs to `itt-top -- COMMAND`. It wants only that command's
 * processes, and removes their files once they have ended.
 */
#pragma once

#include "reader/launcher_file.h"
#include "reader/losses.h"
#include "reader/process_tree.h"
#include "reader/sampler/sampler.h"

struct watch_options {
    const char *dir;
    pids pids; /* watch these and their descendants; if none, every process */
    const struct launcher_file *launcher; /* if not null, watch only our own descendants */
    bool leftovers;     /* also read processes that had ended before the first poll */
    size_t span_budget; /* for one moment, over all processes */
    struct catalog *catalog;
    bool wakes; /* we will poll again, so wake collectors from standby, and retain segments */
};

struct watcher {
    struct watch_options watch;
    struct map directories;
    struct map files;   /* struct segment_file, by name and inode */
    struct map watched; /* a pointer to each of `files` that was watched, by its process's id */
    struct process_tree tree;
    int64_t opened_boot_ns;
    struct update update;
    struct sampler *sampler; /* its rate may be set at any time */
    unsigned long scans;     /* a scan starts each poll, and may also come between polls */

    size_t seen, alive; /* segments ever watched, and processes alive at the last poll */
    struct losses losses;
    struct counted_failures counted; /* how much of the launcher file's table is in `losses` */
    bool has_missed_target; /* a process that was asked for is missing, wholly or in part */
};

/* Whatever the members of `watch` point to must outlive the watcher. */
void watcher_open(struct watcher *watcher, const struct watch_options *watch);
/* Gives the sink an update of each process, then the problems that have changed, then a moment. */
void watcher_poll(struct watcher *watcher, const struct sink *sink);
/* From the next poll on, also watches this process and its descendants. */
void watcher_add_target(struct watcher *watcher, pid_t pid);
/* To be called at sampler_due_ns. Samples stacks, also of processes that no poll has seen yet. */
void watcher_sample(struct watcher *watcher);
/*
 * Whether a process that was asked for is missing, or cut short. Files that anyone could have put
 * in the directory are problems, but do not count here.
 */
bool watcher_missed_a_process(const struct watcher *watcher);
void watcher_close(struct watcher *watcher);
