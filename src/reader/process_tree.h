/*
 * The processes that -p names, or the launcher itself, with all their descendants. It also finds
 * the directories that hold their segments, which may be in a container.
 */
#pragma once

#include "reader/system/process_origin.h"
#include "reader/system/procfs.h"
#include "util/map.h"

struct tree_member {
    int64_t start_boot_ns; /* tells it from other processes with its PID; zero if unknown */
    unsigned refreshes_alive, refreshes_gone; /* how many refreshes found it, and missed it since */
    pid_t ppid;
    bool has_segment; /* it or a descendant has made a segment */
    bool is_excluded; /* from sampling; the caller sets this, and it passes to children */
    char *dir;        /* of its segment, by a path that we can follow; or null */
};

struct process_tree {
    struct map members;     /* struct tree_member, by PID; the caller adds the roots, zeroed */
    struct map non_members; /* a set of /proc inodes, which need not be read again */
    unsigned refreshes;
    pid_t newest_id; /* procfs_newest_id, when we last looked for new members */
};

/* Adds the living descendants, and looks for their directories. */
void process_tree_refresh(struct process_tree *tree);
/*
 * Adds the descendants that have just started, and returns those that are not excluded. It is
 * cheap enough for every tick of the sampler, and leaves to the next refresh any that it misses.
 */
pids process_tree_add_newest(struct process_tree *tree);
void process_tree_free(struct process_tree *tree);

/* Whether a segment belongs to a member or to a descendant, which then becomes a member. */
bool process_tree_adopt(struct process_tree *tree, const struct process_origin *origin);
/* Whether a living process is a member, or descends from one. */
bool process_tree_includes(const struct process_tree *tree, pid_t pid);
/* Whether a segment of this member, or of one of its descendants, has been adopted. */
bool process_tree_has_segment(const struct process_tree *tree, pid_t pid);
