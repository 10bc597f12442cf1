#include "reader/process_tree.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "segment/files.h"
#include "symbols/code_maps.h"

/* /proc/PID/maps is costly: read it at a member's first four refreshes, then at every fifth. */
enum { FIRST_SEARCHES = 4, SEARCH_EVERY = 5 };
/* A dead member is remembered for a while, since a daemon's segment may name it as an ancestor. */
enum { MAX_REFRESHES_GONE = 600 };
/* The set of non-members is cleared now and then, or those that have ended would pile up. */
enum { FORGET_NON_MEMBERS_EVERY = 30 };
/* Of the ids that are new since the last tick, only so many are looked up. */
enum { MAX_NEWEST_IDS = 64 };

/* Finds the directory of a segment that the process has mapped, by a path that we can follow. */
static void find_directory(struct tree_member *member, pid_t pid)
{
    const pid_t tid = process_live_thread(pid);
    strings files = procfs_mapped_files(tid);
    VEC_EACH (path, &files) {
        const char *const name = strrchr(*path, '/') + 1;
        if (!member->dir && seg_file_type(name) == SEG_FILE_SEGMENT)
            member->dir = xprintf("/proc/%d/root%.*s", tid, (int)(name - 1 - *path), *path);
    }
    strings_free(&files);
}

static void remove_member(struct process_tree *tree, struct tree_member *member)
{
    free(member->dir);
    map_remove(&tree->members, member);
}

/* Returns null unless the process is a member or the child of one. */
static struct tree_member *note_process(struct process_tree *tree, pid_t pid,
                                        const struct proc_stat *status)
{
    const struct tree_member *const parent =
        MAP_FIND(struct tree_member, &tree->members, status->ppid);
    if (!parent && !MAP_FIND(void, &tree->members, pid))
        return NULL;
    struct tree_member *const member = MAP_GET(struct tree_member, &tree->members, pid);
    member->start_boot_ns = status->start_boot_ns;
    member->ppid = status->ppid;
    member->refreshes_gone = 0;
    member->is_excluded |= parent && parent->is_excluded;
    return member;
}

/* A dead member's PID may now be another process's. */
static void forget_namesake(struct process_tree *tree, pid_t pid, const struct proc_stat *status)
{
    struct tree_member *const member = MAP_FIND(struct tree_member, &tree->members, pid);
    if (member && member->start_boot_ns && member->start_boot_ns != status->start_boot_ns)
        remove_member(tree, member);
}

static void add_descendants(struct process_tree *tree)
{
    struct map *const members = &tree->members;
    process_list all = procfs_processes(&tree->non_members);
    VEC_EACH (process, &all)
        forget_namesake(tree, process->pid, &process->status);
    /* Repeat until nothing is added, since a child may be listed before its parent. */
    for (size_t before = 0; before != map_count(members);) {
        before = map_count(members);
        VEC_EACH (process, &all)
            note_process(tree, process->pid, &process->status);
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
    tree->newest_id = procfs_newest_id();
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

/* Threads and processes share one series of ids. The null signal is never delivered. */
static bool is_process(pid_t id)
{
    return syscall(SYS_tgkill, id, id, 0) == 0 || errno == EPERM;
}

pids process_tree_add_newest(struct process_tree *tree)
{
    pids added = {0};
    const pid_t newest = map_count(&tree->members) ? procfs_newest_id() : 0;
    for (pid_t id = MAX(tree->newest_id, newest - MAX_NEWEST_IDS) + 1; id <= newest; id++) {
        struct proc_stat status;
        if (!is_process(id) || !procfs_stat(id, 0, &status))
            continue;
        forget_namesake(tree, id, &status);
        const struct tree_member *const member = note_process(tree, id, &status);
        if (member && !member->is_excluded)
            vec_push(&added, id);
    }
    tree->newest_id = newest;
    return added;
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
