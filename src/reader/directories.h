/*
 * The directories in which the watcher looks for segments. Each is held open, because the path to a
 * directory in a container leads through /proc/PID/root, and is gone when that process is.
 *
 * Retention is a lock on a directory that makes exiting processes leave their segments for us, so
 * that even brief ones are seen. Sweeping removes dead segments that no viewer waits for.
 */
#pragma once

#include <dirent.h>
#include <stdint.h>

#include "util/map.h"

/* Whose segments stay until we have opened them; see segment/retention.h. */
enum retention { RETAIN_NONE, RETAIN_OWN, RETAIN_ALL };

struct directory_key {
    uint64_t device, inode;
};

struct directory {
    DIR *listing;
    char *path;                 /* by which it was first reached */
    bool is_used;               /* to be set before each directories_prune, if it is to stay */
    unsigned long last_scan;    /* the number of the watcher's last scan of it */
    unsigned polls_until_sweep; /* zero makes the next directories_prune sweep it */
    enum retention retention;
    int64_t modified_ns;         /* as of the last directory_may_have_changed */
    bool was_changing;           /* that call found a new modification time */
    int64_t modified_at_poll_ns; /* as of the last directory_ran_out_of_room */
};

/* The map holds a struct directory for each key. Returns false, with errno set, on failure. */
bool directories_add(struct map *directories, const char *path, enum retention retention);
/* Sweeps the directories that are due, and closes any not added or used since the last call. */
void directories_prune(struct map *directories);
void directories_free(struct map *directories);

/* Whether files may have come or gone since the last call. It is cheap enough to ask often. */
bool directory_may_have_changed(struct directory *directory);
/* Whether processes may have come and gone unseen since the last call, for lack of room. */
bool directory_ran_out_of_room(struct directory *directory);
