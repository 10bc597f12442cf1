#include "reader/system/pipe_ends.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_DESCRIPTORS = 1024, MAX_CACHED = 4096 };

/* An answer expires, since processes inherit and close the ends of pipes. */
static const int64_t MAX_AGE_NS = 2000 * NS_PER_MS;

struct known_end {
    pid_t owner;
    int64_t found_ns;
};

/* The descriptor, or -1. Links are not followed, since a file's server could hang. */
static long find_end(pid_t pid, struct pipe_end end)
{
    const struct short_text wanted = format_short(":[%ju]", (uintmax_t)end.inode);
    DIR *const dir = opendir(format_short("/proc/%d/fd", pid).text);
    long fd = -1;
    const struct dirent *entry;
    for (int i = 0; dir && fd < 0 && i < MAX_DESCRIPTORS && (entry = readdir(dir)); i++) {
        char target[40] = "";
        struct stat link;
        if (readlinkat(dirfd(dir), entry->d_name, target, sizeof target - 1) > 0 &&
            strstr(target, wanted.text) &&
            fstatat(dirfd(dir), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
            link.st_mode & end.mode)
            fd = strtol(entry->d_name, NULL, 10);
    }
    if (dir)
        closedir(dir);
    return fd;
}

/* Whether its main thread waits for input on some other descriptor. */
static bool reads_elsewhere(pid_t pid, long fd)
{
    char line[64] = "", *argument;
    procfs_read_line(pid, pid, "syscall", line, sizeof line);
    const long call = strtol(line, &argument, 10);
    return argument > line && (call == SYS_read || call == SYS_recvfrom || call == SYS_recvmsg) &&
           strtol(argument, NULL, 16) != fd;
}

/*
 * Several children may share a pipe. But a socket is for one of them, and the others have only
 * inherited it, and wait for their own. The result is negative if that does not leave just one.
 */
static pid_t busiest_child_with_end(pid_t parent, struct pipe_end end)
{
    pids children = procfs_children(parent, 0);
    vec_sort_by(child, &children, DESCENDING(procfs_cpu_ns(*child)));
    pid_t first = 0, user = 0;
    size_t holders = 0;
    for (size_t i = 0; i < children.count && user >= 0 && (end.is_socket || !first); i++) {
        const pid_t child = children.items[i];
        const long fd = find_end(child, end);
        if (fd < 0)
            continue;
        first = holders++ ? first : child;
        if (!reads_elsewhere(child, fd))
            user = user ? -1 : child;
    }
    vec_free(&children);
    return holders < 2 ? first : user ? user : -1;
}

static pid_t search(pid_t pid, struct pipe_end end)
{
    struct proc_stat status;
    const pid_t child = busiest_child_with_end(pid, end);
    if (child || !procfs_stat(pid, 0, &status))
        return child;
    if (find_end(status.ppid, end) >= 0)
        return status.ppid;
    return find_end(pid, end) >= 0 ? pid : busiest_child_with_end(status.ppid, end);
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
        const pid_t owner = search(pid, end);
        if (owner >= 0 || known->owner)
            *known = (struct known_end){owner >= 0 ? owner : known->owner, now_ns};
        time_budget_end(&cache->budget, begun);
    }
    return known->owner;
}
