/* The processes that -p names, and their descendants. A family is a map, keyed by PID. */
#pragma once

#include "reader/decode/segment.h"
#include "reader/system/procfs.h"
#include "util/map.h"

/*
 * Adds the living descendants, and to `dirs` the directories that they publish in, as we see them.
 * Returns whether it found where another one publishes.
 */
bool family_update(struct map *family, const pids *roots, strings *dirs);

/* Whether a segment is a member's. If it is a member's child's, the child joins. */
bool family_adopt(struct map *family, const struct lineage *lineage);

/* Where a live process's segment is, as we can reach it. Allocated; null if it has none. */
char *family_segment_path(pid_t pid);
