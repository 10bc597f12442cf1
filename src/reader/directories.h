/*
 * The directories in which segments are looked for. Each is held open, because the path to one in a
 * container leads through a process, and is gone when that process is.
 */
#pragma once

#include <dirent.h>
#include <stdint.h>

#include "util/map.h"

struct directory {
    DIR *listing;
    char *path;   /* by which it was first reached */
    bool is_used; /* to be set before each directories_prune, if it is to stay */
    int64_t modified_ns;
    bool was_changing;
};

/* The map holds a struct directory for each inode. Returns false, with errno set, on failure. */
bool directories_add(struct map *directories, const char *path);
/* Closes those that were neither added nor marked as used since the last call. */
void directories_prune(struct map *directories);
void directories_free(struct map *directories);

/* Whether files may have come or gone since the last call. It is cheap enough to ask often. */
bool directory_may_have_changed(struct directory *directory);
