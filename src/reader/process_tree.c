#include "reader/process_tree.h"

#include "segment/files.h"

/* /proc/PID/maps is costly: read it at a member's first four refreshes, then at every fifth. */
enum { FIRST_SEARCHES = 4, SEARCH_EVERY = 5 };
/* A dead member is remembered for a while, since a daemon's segment may name it as an ancestor. */
enum { MAX_REFRESHES_GONE = 600 };
/* The set of non-members is cleared now and then, or those that have ended would pile up. */
enum { FORGET_NON_MEMBERS_EVERY = 30 };

/* Finds the directory of a segment that the process has mapped, by a path that we can follow. */
static void find_directory(struct tree_member *member, pid_t pid)
{
    strings files = procfs_mapped_files(pid);
    VEC_EACH (path, &files) {
        const char *const name = strrchr(*path, '/') + 1;
        if (!member->dir && seg_file_type(name) == SEG_FILE_SEGMENT)
            member->dir = xprintf("/proc/%d/root%.*s", pid, (int)(name - 1 - *path), *path);
    }
    strings_free(&files);
}

static void remove_member(struct process_tree *tree, struct tree_member *member)
{
    free(member->dir);
    map_remove(&tree->members, member);
}

static void add_descendants(struct process_tree *tree)
{
    struct map *const members = &tree->members;
    process_list all = procfs_processes(&tree->non_members);
    VEC_EACH (process, &all) {
        struct tree_member *const member = MAP_FIND(struct tree_member, members, process->pid);
        if (member && member->start_boot_ns &&
            member->start_boot_ns != process->status.start_boot_ns)
            remove_member(tree, member);
    }
    /* Repeat until nothing is added, since a child may be listed before its parent. */
    for (size_t before = 0; before != map_count(members);) {
        before = map_count(members);
        VEC_EACH (process, &all) {
            if (!MAP_FIND(void, members, process->status.ppid) &&
                !MAP_FIND(void, members, process->pid))
                continue;
            struct tree_member *const member = MAP_GET(struct tree_member, members, process->pid);
            member->start_boot_ns = process->status.start_boot_ns;
            member->ppid = process->status.ppid;
            member->refreshes_gone = 0;
        }
    }
    VEC_EACH (process, &all)
        if (!MAP_FIND(void, members, process->pid))
            MAP_GET(char, &tree->non_members, process->inode);
    vec_free(&all);
}

void process_tree_refresh(struct process_tree *tree)
{
    MAP_EACH (struct tree_member, member, &tree->members)
        member->refreshes_gone++;
    if (++tree->refreshes % FORGET_NON_MEMBERS_EVERY == 0)
        map_free(&tree->non_members);
    add_descendants(tree);

    for (struct tree_member *member = map_first(&tree->members), *next; member; member = next) {
        next = map_next(member);
        if (member->refreshes_gone > MAX_REFRESHES_GONE) {
            remove_member(tree, member);
        } else if (!member->refreshes_gone) {
            const unsigned age = member->refreshes_alive++;
            if (!member->dir && (age < FIRST_SEARCHES || age % SEARCH_EVERY == 0))
                find_directory(member, *(const pid_t *)map_key(member));
        }
    }
}

void process_tree_free(struct process_tree *tree)
{
    MAP_EACH (struct tree_member, member, &tree->members)
        free(member->dir);
    map_free(&tree->members);
    map_free(&tree->non_members);
}

static bool was_member(const struct process_tree *tree, pid_t pid,
                       const struct process_origin *origin)
{
    const struct tree_member *const member = MAP_FIND(struct tree_member, &tree->members, pid);
    return member && member->start_boot_ns <= origin->start_boot_ns;
}

bool process_tree_adopt(struct process_tree *tree, const struct process_origin *origin)
{
    pid_t ancestor = was_member(tree, origin->pid, origin) ? origin->pid : origin->ppid;
    for (size_t next = 0; !was_member(tree, ancestor, origin); next++) {
        if (next == LENGTH(origin->ancestors))
            return false;
        ancestor = origin->ancestors[next];
    }

    struct tree_member *member = MAP_FIND(struct tree_member, &tree->members, ancestor);
    while (member && !member->has_segment) {
        member->has_segment = true;
        member = MAP_FIND(struct tree_member, &tree->members, member->ppid);
    }
    /* A daemon has lost its parent, so it may have been listed as a non-member. */
    if (origin->alive && !MAP_FIND(void, &tree->members, origin->pid))
        map_free(&tree->non_members);
    if (origin->pid)
        MAP_GET(struct tree_member, &tree->members, origin->pid)->has_segment = true;
    return true;
}

bool process_tree_includes(const struct process_tree *tree, pid_t pid)
{
    for (struct proc_stat status; !MAP_FIND(void, &tree->members, pid); pid = status.ppid)
        if (!procfs_stat(pid, 0, &status))
            return false;
    return true;
}

bool process_tree_has_segment(const struct process_tree *tree, pid_t pid)
{
    const struct tree_member *const member = MAP_FIND(struct tree_member, &tree->members, pid);
    return member && member->has_segment;
}
