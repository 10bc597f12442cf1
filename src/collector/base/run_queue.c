/* The C library's open, read and close are cancellation points, so these use `syscall`. */
#include "collector/base/run_queue.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/base/variables.h"

#define OWN_FILE "/proc/thread-self/schedstat"

/* The open files take at most an eighth of the descriptors that the process may have. */
enum { FD_LIMIT_DIVISOR = 8 };
/* Opening the file costs ten times as much as reading it. */
enum { MAX_BRIEF_OPENS = 100 };

struct schedstat_file {
    _Atomic bool is_taken;
    int fd;
    dev_t device;
    ino_t inode;
};

/* These are outside collector_state, because a forked child has to close them. */
static struct schedstat_file open_files[LIMIT_THREADS];
static _Atomic unsigned open_count;

static int open_file(const char *path)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

static void close_file(int fd)
{
    if (fd >= 0)
        syscall(SYS_close, fd);
}

static uint64_t read_wait_ns(int fd)
{
    char line[64] = "";
    struct schedstat stat;
    return fd >= 0 && syscall(SYS_pread64, fd, line, sizeof line - 1, 0L, 0L, 0L) > 0 &&
                   schedstat_parse(line, &stat)
               ? stat.ready_ns
               : SEG_READY_UNKNOWN;
}

static uint64_t read_once(const char *path)
{
    const int fd = open_file(path);
    const uint64_t wait_ns = read_wait_ns(fd);
    close_file(fd);
    return wait_ns;
}

/* The link count of /proc/self/task is two, plus one for each thread. */
static bool is_only_thread(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

static rlim_t descriptor_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

/* Opens the thread's file at a high descriptor: above the range of select(2), if `limit` allows. */
static int open_high(rlim_t limit)
{
    const rlim_t top_share = limit - limit / FD_LIMIT_DIVISOR;
    const int low = open_file(OWN_FILE);
    const int high =
        low < 0 ? -1
                : fcntl(low, F_DUPFD_CLOEXEC, top_share < FD_SETSIZE ? (int)top_share : FD_SETSIZE);
    close_file(low);
    return high;
}

static struct schedstat_file *open_and_keep(void)
{
    const rlim_t limit = descriptor_limit();
    const int fd = open_count++ < limit / FD_LIMIT_DIVISOR ? open_high(limit) : -1;
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0) {
        for (struct schedstat_file *file = open_files; file < open_files + LIMIT_THREADS; file++) {
            if (!file->is_taken && !atomic_exchange(&file->is_taken, true)) {
                file->fd = fd;
                file->device = status.st_dev;
                file->inode = status.st_ino;
                return file;
            }
        }
    }
    close_file(fd);
    open_count--;
    return NULL;
}

static bool is_still_ours(const struct schedstat_file *file)
{
    struct stat status;
    return fstat(file->fd, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

static void release_file(struct schedstat_file *file)
{
    if (is_still_ours(file))
        close_file(file->fd);
    if (atomic_exchange(&file->is_taken, false))
        open_count--;
}

uint64_t run_queue_open(struct run_queue *queue)
{
    *queue = (struct run_queue){.is_closed = !settings.reads_cpu};
    /* Growing the table of descriptors takes milliseconds once threads share it, so do it now. */
    if (!queue->is_closed && is_only_thread())
        close_file(open_high(descriptor_limit()));
    return run_queue_wait_ns(queue);
}

uint64_t run_queue_wait_ns(struct run_queue *queue)
{
    if (queue->file && is_still_ours(queue->file))
        return read_wait_ns(queue->file->fd);
    if (queue->file)
        release_file(queue->file);
    queue->file = NULL;
    if (queue->is_closed)
        return SEG_READY_UNKNOWN;
    if (queue->brief_opens < MAX_BRIEF_OPENS && is_only_thread()) {
        queue->brief_opens++;
        return read_once(OWN_FILE);
    }
    queue->file = open_and_keep();
    return queue->file ? read_wait_ns(queue->file->fd) : SEG_READY_UNKNOWN;
}

uint64_t run_queue_wait_ns_of(int tid)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", tid);
    return settings.reads_cpu ? read_once(path) : SEG_READY_UNKNOWN;
}

void run_queue_close(struct run_queue *queue)
{
    if (queue->file)
        release_file(queue->file);
    *queue = (struct run_queue){.is_closed = true};
}

void run_queue_close_all(void)
{
    for (size_t i = 0; open_count && i < LIMIT_THREADS; i++)
        if (open_files[i].is_taken)
            release_file(&open_files[i]);
    open_count = 0;
}
