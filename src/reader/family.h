/* Some processes and their descendants, and the directories in which they publish. */
#pragma once

#include "reader/system/lineage.h"
#include "reader/system/procfs.h"
#include "util/map.h"

struct family {
    struct map members;  /* by PID */
    struct map everyone; /* see procfs_parentage */
    size_t hidden;       /* living members that we may not look into */
    strings dirs;        /* of the living members' segments, by paths that we can follow */
};

void family_add_root(struct family *family, pid_t pid);
/* Adds the living descendants, and looks for their directories. */
void family_update(struct family *family);
void family_free(struct family *family);

/* Whether a segment is a member's. If it belongs to a member's child, the child joins. */
bool family_adopt(struct family *family, const struct lineage *lineage);
/* Whether a segment of this member, or of one of its descendants, has been adopted. */
bool family_has_published(const struct family *family, pid_t pid);

/*
 * The segments that a live process has mapped, by paths that we can follow. A forked child also
 * maps an ancestor's until it has its own. On failure the list is empty, and errno is set.
 */
strings family_segment_paths(pid_t pid);
