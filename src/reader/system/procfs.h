/* Reads what /proc says about processes and threads. Any of them may be gone, or hidden from us. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "segment/ticks.h"
#include "util/map.h"
#include "util/vec.h"

typedef VEC(pid_t) pids;

/* Some fields of a `stat` file. */
struct proc_stat {
    pid_t ppid;
    char state; /* as in ps */
    char name[64];
    int thread_count; /* of its process */
    int exit_signal;
    int64_t cpu_ns;
    uint64_t page_faults;
    int cpu;               /* the one that it runs on or waits for, or last did */
    int64_t start_boot_ns; /* when it started, on CLOCK_BOOTTIME */
};

/* The main thread is a zombie once it has ended, even while other threads go on. */
static inline bool process_is_running(const struct proc_stat *status)
{
    return status->state != 'Z' || status->thread_count > 1;
}

/* Reads a thread's one-line file. Returns zero or an errno; the line is empty on failure. */
int procfs_read_line(pid_t pid, pid_t tid, const char *name, char *line, size_t size);

/* All zeros if the thread is gone, or if the kernel keeps no scheduler statistics. */
struct schedstat procfs_schedstat(pid_t pid, pid_t tid);

/* Reads the `stat` file of a thread, or of the main thread if `tid` is zero. */
bool procfs_stat(pid_t pid, pid_t tid, struct proc_stat *status);

/* A whole file of /proc/PID, with a zero byte after it. Empty, and errno set, on failure. */
bytes procfs_read(pid_t pid, const char *name);

/* False for a kernel thread, and for one that has ended or is in the middle of ending. */
bool procfs_has_memory(pid_t pid, pid_t tid);

/* A process's command line, in valid UTF-8. A very long one is cut. */
strings procfs_arguments(pid_t pid);
/* The same from `size` bytes that were read from a `cmdline` file. */
strings procfs_split_arguments(const char *text, size_t size);

/* The id that the kernel last gave to a thread or a process in our PID namespace; or zero. */
pid_t procfs_newest_id(void);

pids procfs_process_ids(void);
pids procfs_thread_ids(pid_t pid);
/* Up to 64 children of a thread, or of any if `tid` is zero. Some kernels keep no such list. */
pids procfs_children(pid_t pid, pid_t tid);

bool procfs_is_same_program(pid_t a, pid_t b);

/* The id that a thread has inside its own PID namespace, or zero. */
pid_t procfs_inner_id(pid_t pid, pid_t tid);

/* A thread's id in our namespace, or zero. Keep a `cache` per process; free it with map_free. */
pid_t procfs_outer_tid(struct map *cache, pid_t pid, pid_t inner_tid);

/* The process that holds the exclusive lock on a file, in our PID namespace; or zero. */
pid_t procfs_lock_holder(const struct stat *file);

/* The mapped files, by their paths as the process sees them. errno is zero unless this failed. */
strings procfs_mapped_files(pid_t pid);

enum procfs_answer { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN };

/* Whether a process has mapped a file of this name, in any directory, removed or not. */
enum procfs_answer procfs_has_mapped(pid_t pid, const char *name);

struct listed_process {
    pid_t pid;
    struct proc_stat status;
    ino_t inode; /* of its directory in /proc; a later process with its PID has another */
};

typedef VEC(struct listed_process) process_list;

/* Every process, zombies included, but those whose `inode` is a key of `skipped`, if given. */
process_list procfs_processes(const struct map *skipped);

/* The CPU time of all the threads that a process has or had. Negative if it has gone. */
int64_t procfs_cpu_ns(pid_t pid);

struct proc_memory {
    uint64_t rss_bytes, anonymous_bytes;
};

/* Reads a process's resident memory. If the process has gone, the last reading stands. */
void procfs_update_memory(pid_t pid, struct proc_memory *memory);
