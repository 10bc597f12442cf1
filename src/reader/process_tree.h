/* Some processes and their descendants, and the directories in which they publish. */
#pragma once

#include "reader/system/process_origin.h"
#include "reader/system/procfs.h"
#include "util/map.h"

struct family {
    struct map members;  /* by PID */
    struct map everyone; /* see procfs_parentage */
    strings dirs;        /* of the living members' segments, by paths that we can follow */
};

void family_add_root(struct family *family, pid_t pid);
/* Adds the living descendants, and looks for their directories. */
void family_update(struct family *family);
void family_free(struct family *family);

/* Whether a segment is a member's. If it is a descendant's, that process joins. */
bool family_adopt(struct family *family, const struct lineage *lineage);
/* Whether a living process is a member, or descends from one. */
bool family_includes(const struct family *family, pid_t pid);
/* Whether a segment of this member, or of one of its descendants, has been adopted. */
bool family_has_published(const struct family *family, pid_t pid);
