#include "reader/system/pipe_ends.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_DESCRIPTORS = 1024, MAX_CACHED = 4096 };

/* An answer expires, since processes inherit and close the ends of pipes. */
static const int64_t MAX_AGE_NS = 2000 * NS_PER_MS;

struct known_end {
    pid_t owner;
    int64_t found_ns;
};

/* This reads the links and does not follow them, since a file could be on a server that hangs. */
static bool has_end(pid_t pid, struct pipe_end end)
{
    const struct short_text wanted = format_short(":[%ju]", (uintmax_t)end.inode);
    DIR *const dir = opendir(format_short("/proc/%d/fd", pid).text);
    bool is_found = false;
    const struct dirent *entry;
    for (int i = 0; dir && !is_found && i < MAX_DESCRIPTORS && (entry = readdir(dir)); i++) {
        char target[40] = "";
        struct stat link;
        is_found = readlinkat(dirfd(dir), entry->d_name, target, sizeof target - 1) > 0 &&
                   strstr(target, wanted.text) &&
                   fstatat(dirfd(dir), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
                   link.st_mode & end.mode;
    }
    if (dir)
        closedir(dir);
    return is_found;
}

static pid_t busiest_child_with_end(pid_t parent, struct pipe_end end)
{
    pids children = procfs_children(parent, 0);
    vec_sort_by(child, &children, DESCENDING(procfs_cpu_ns(*child)));
    pid_t owner = 0;
    for (size_t i = 0; !owner && i < children.count; i++)
        owner = has_end(children.items[i], end) ? children.items[i] : 0;
    vec_free(&children);
    return owner;
}

static pid_t search(pid_t pid, struct pipe_end end)
{
    struct proc_stat status;
    const pid_t child = busiest_child_with_end(pid, end);
    if (child || !procfs_stat(pid, 0, &status))
        return child;
    if (has_end(status.ppid, end))
        return status.ppid;
    return has_end(pid, end) ? pid : busiest_child_with_end(status.ppid, end);
}

pid_t pipe_end_owner(struct pipe_cache *cache, pid_t pid, struct pipe_end end)
{
    if (map_count(&cache->ends) > MAX_CACHED)
        map_free(&cache->ends);
    const uint64_t key[] = {(uint64_t)pid, end.inode, end.mode};
    struct known_end *const known = MAP_GET(struct known_end, &cache->ends, key);
    const int64_t now_ns = timebase_now();
    if (now_ns - known->found_ns > MAX_AGE_NS && time_budget_allows(&cache->budget, now_ns)) {
        const int64_t begun = time_budget_begin();
        *known = (struct known_end){search(pid, end), now_ns};
        time_budget_end(&cache->budget, begun);
    }
    return known->owner;
}
