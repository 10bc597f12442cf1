#include "reader/sampler/descriptor_waits.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "symbols/code_maps.h"
#include "util/text.h"

/* A thread that waits on more descriptors than this is an event loop. */
enum { MAX_DESCRIPTORS = 8, MAX_SHELLS = 3 };

/* A new process for each request would make a new stack each time, so its PID is left out. */
static const int64_t MIN_AGE_FOR_PID_NS = 1000 * NS_PER_MS;

/* The kernel locks an epoll set while it lists it, so a larger one is read less often. */
enum { EVENT_LOOP_RECHECK_NS = 2000 * NS_PER_MS, EVENT_LOOP_NS_PER_BYTE = 200000 };

static const char *intern(const struct sampled_process *process, const char *text)
{
    return catalog_name(process->sampler->paths.catalog, text, SIZE_MAX);
}

/* system and popen start a shell, which starts the program that matters. */
static pid_t look_through_shells(pid_t pid, struct proc_stat *status)
{
    for (int depth = 0; procfs_stat(pid, 0, status); depth++) {
        const char *const name = status->name;
        const bool is_shell = strcmp(name, "sh") == 0 || strcmp(name, "bash") == 0;
        pids children = is_shell && depth < MAX_SHELLS ? procfs_children(pid, pid) : (pids){0};
        const pid_t only = children.count == 1 ? children.items[0] : 0;
        vec_free(&children);
        if (!only)
            return pid;
        pid = only;
    }
    return 0;
}

static struct wait on_named_child(const struct sampled_process *process, pid_t child)
{
    struct proc_stat status;
    const pid_t pid = look_through_shells(child, &status);
    if (!pid)
        return (struct wait){.type = WAIT_ON_CHILD};
    const int64_t age_ns = clock_read_ns(CLOCK_BOOTTIME) - status.start_boot_ns;
    return (struct wait){intern(process, status.name), .id = age_ns < MIN_AGE_FOR_PID_NS ? 0 : pid,
                         .type = WAIT_ON_CHILD};
}

struct wait wait_on_child(const struct sampled_thread *thread, pid_t child)
{
    const struct sampled_process *const process = thread->process;
    if (child > 0 && !process->access.in_other_pid_namespace)
        return on_named_child(process, child);
    pids children = procfs_children(process->access.pid, thread->tid);
    const struct wait wait = children.count == 1 ? on_named_child(process, children.items[0])
                                                 : (struct wait){.type = WAIT_ON_CHILD};
    vec_free(&children);
    return wait;
}

static struct wait on_pipe(const struct sampled_process *process, const char *words,
                           struct pipe_end other_end)
{
    const pid_t pid = process->access.pid;
    const pid_t owner = pipe_end_owner(&process->sampler->wait_caches.pipes, pid, other_end);
    struct wait wait = {intern(process, words), .id = owner == pid ? pid : 0, .type = WAIT_ON_PIPE};
    struct proc_stat status;
    if (!owner || owner == pid || !procfs_stat(owner, 0, &status))
        return wait;
    if (status.ppid == pid && !procfs_is_same_program(pid, owner)) {
        wait = on_named_child(process, owner);
        wait.detail = intern(process, words);
    } else {
        wait.detail = intern(process, status.name);
        wait.id = owner;
    }
    return wait;
}

static struct wait on_socket(const struct sampled_process *process, const char *link,
                             uint64_t inode, bool is_output)
{
    static const uint16_t types[] = {[SOCKET_UNKNOWN] = WAIT_ON_SOCKET,
                                     [SOCKET_LISTENING] = WAIT_ON_LISTENER,
                                     [SOCKET_ACCEPTED] = WAIT_ON_CLIENT,
                                     [SOCKET_CONNECTED] = WAIT_ON_PEER};
    const struct socket_facts facts =
        sockets_find(&process->sampler->wait_caches.sockets, process->access.pid, link, inode);
    if (facts.role == SOCKET_PAIRED)
        return on_pipe(process, WAIT_OBJECT_SOCKET,
                       (struct pipe_end){facts.peer_inode, S_IRUSR, true});
    return (struct wait){facts.role ? intern(process, facts.address) : NULL,
                         .type = facts.is_subscription && !is_output ? WAIT_ON_EVENTS
                                                                     : types[facts.role]};
}

/* Input from a terminal or a device is new work, so it does not count as file I/O. */
static struct wait on_path(const struct sampled_process *process, const char *link,
                           const char *path, bool is_output)
{
    struct statx status = {0};
    statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &status);
    const enum wait_type input_type = S_ISCHR(status.stx_mode)    ? WAIT_ON_EVENTS
                                      : S_ISFIFO(status.stx_mode) ? WAIT_ON_FIFO
                                                                  : WAIT_ON_FILE;
    return (struct wait){intern(process, path),
                         .type = (uint16_t)(is_output ? WAIT_ON_FILE : input_type)};
}

struct wait wait_on_descriptor(struct sampled_process *process, int fd, bool is_output)
{
    const struct short_text link = format_short("/proc/%d/fd/%d", process->access.pid, fd);
    char target[PATH_MAX];
    const ssize_t length = readlink(link.text, target, sizeof target - 1);
    if (length <= 0)
        return (struct wait){0};
    target[length] = '\0';

    const char *const bracket = strchr(target, '[');
    const uint64_t inode = bracket ? strtoull(bracket + 1, NULL, 10) : 0;
    struct wait wait = {.type = WAIT_ON_EVENTS};
    if (*target == '/')
        wait = on_path(process, link.text, target, is_output);
    else if (text_starts_with(target, "socket:"))
        wait = on_socket(process, link.text, inode, is_output);
    else if (text_starts_with(target, "pipe:"))
        wait = on_pipe(process, "a pipe",
                       (struct pipe_end){inode, is_output ? S_IRUSR : S_IWUSR, false});
    else if (strcmp(target, "anon_inode:[eventfd]") == 0)
        wait = (struct wait){intern(process, "an eventfd"), .id = process->access.pid,
                             .type = WAIT_ON_PIPE};
    wait.is_output = is_output;
    return wait;
}

/* A socket that can bring a request ranks highest. A pipe within the process ranks lowest. */
static int rank_in_set(const struct wait *wait)
{
    if (wait->type == WAIT_ON_LISTENER || (wait->type == WAIT_ON_CLIENT && !wait->is_output))
        return 4;
    if (wait->type == WAIT_ON_SOCKET)
        return 3;
    if (wait->type == WAIT_ON_PEER || wait->type == WAIT_ON_CLIENT)
        return 2;
    return wait->detail || wait->type == WAIT_ON_FIFO ||
           (wait->type == WAIT_ON_EVENTS && wait->object);
}

static struct wait on_set(struct sampled_process *process, const struct pollfd *set, size_t count)
{
    struct wait best = {.type = count ? WAIT_ON_EVENTS : WAIT_ON_SLEEP};
    for (size_t i = 0; count <= MAX_DESCRIPTORS && i < count; i++) {
        if (set[i].fd < 0)
            continue;
        const struct wait wait = wait_on_descriptor(process, set[i].fd, set[i].events & POLLOUT);
        const int rank = rank_in_set(&wait), best_rank = rank_in_set(&best);
        if (rank > best_rank || (count == 1 && wait.type == WAIT_ON_PIPE))
            best = wait;
        else if (rank == best_rank && wait.type == WAIT_ON_PEER && wait.object != best.object)
            best.object = NULL;
    }
    return best;
}

struct wait wait_on_poll(struct sampled_process *process, uint64_t address, uint64_t count)
{
    struct pollfd set[MAX_DESCRIPTORS];
    const size_t size = count * sizeof *set;
    if (count && count <= MAX_DESCRIPTORS &&
        process_memory_read(process->access.pid, address, set, size) != size)
        return (struct wait){0};
    return on_set(process, set, count);
}

struct wait wait_on_select(struct sampled_process *process, const uint64_t arguments[3])
{
    struct pollfd set[MAX_DESCRIPTORS + 1];
    size_t count = 0;
    const int end = CLAMP((int)arguments[0], 0, FD_SETSIZE);
    for (int is_output = 0; is_output <= 1; is_output++) {
        fd_set bits = {0};
        if (end && arguments[1 + is_output])
            process_memory_read(process->access.pid, arguments[1 + is_output], &bits, sizeof bits);
        for (int fd = 0; fd < end && count < LENGTH(set); fd++)
            if (FD_ISSET(fd, &bits))
                set[count++] = (struct pollfd){fd, .events = is_output ? POLLOUT : POLLIN};
    }
    return on_set(process, set, count);
}

/* Its fdinfo file has a line "tfd: 5 events: 19 ..." for each descriptor. */
struct wait wait_on_epoll(struct sampled_process *process, int fd)
{
    int64_t *const recheck_ns = MAP_GET(int64_t, &process->waits.event_loops, fd);
    const int64_t now_ns = timebase_now();
    const struct wait events = {.type = WAIT_ON_EVENTS};
    if (now_ns < *recheck_ns)
        return events;

    struct pollfd set[MAX_DESCRIPTORS + 1];
    size_t count = 0;
    bytes text = procfs_read(process->access.pid, format_short("fdinfo/%d", fd).text);
    /* An edge-triggered loop asks for output all the time, so the events say nothing. */
    for (char *at = text.items; count < LENGTH(set) && (at = strstr(at, "tfd:")); count++)
        set[count] = (struct pollfd){(int)strtol(at + strlen("tfd:"), &at, 10), .events = POLLIN};
    const int64_t size = (int64_t)text.count;
    vec_free(&text);

    const struct wait wait = count ? on_set(process, set, count) : events;
    if (count <= MAX_DESCRIPTORS && wait.type != WAIT_ON_LISTENER)
        return wait;
    *recheck_ns = now_ns + EVENT_LOOP_RECHECK_NS + size * EVENT_LOOP_NS_PER_BYTE;
    return events;
}
