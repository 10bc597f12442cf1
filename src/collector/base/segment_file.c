#include "collector/base/segment_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "collector/base/allocator.h"
#include "collector/base/collector_state.h"
#include "collector/base/variables.h"
#include "segment/files.h"
#include "segment/retention.h"

enum { FIRST_BYTES = 16 << 10 };

/*
 * How many old files a new process checks for removal. It checks fewer in standby, because a login
 * may have hundreds of idle processes.
 */
enum { SWEEP_FILES = 128, SWEEP_FILES_IN_STANDBY = 24 };

/* The newest segment, and the process that made it. A forked child inherits them. */
static uint64_t last_id;
static pid_t last_pid;

/* The first page of the file that holds the table of failures. */
static char *table_page;
static struct seg_failures *failure_table;
static bool table_is_launchers;

/* Opens the file afresh. A mapping of the descriptor that locked it would keep the lock alive. */
static bool map_table(int dir_fd, const char *path, size_t offset)
{
    const int fd = openat(dir_fd, path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;

    /* Writing past the end of the file, or to a hole in a full directory, would be a SIGBUS. */
    const size_t size = (size_t)getpagesize();
    struct stat status;
    char *mapped = MAP_FAILED;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_blocks > 0 &&
        status.st_size >= (off_t)(offset + sizeof *failure_table))
        mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (mapped == MAP_FAILED)
        return false;

    madvise(mapped, size, MADV_DONTDUMP);
    munlock(mapped, size);
    if (table_page)
        munmap(table_page, size);
    table_page = mapped;
    failure_table = (void *)(mapped + offset);
    return true;
}

void failures_use_launcher(void)
{
    const int dir_fd =
        settings.launcher ? open(settings.dir, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (dir_fd < 0)
        return;
    char name[SEG_NAME_BYTES];
    seg_file_name(name, SEG_FILE_LAUNCHER, settings.launcher);
    table_is_launchers = map_table(dir_fd, name, 0);
    close(dir_fd);
}

void failures_report(int error)
{
    if (failure_table)
        seg_failures_add(failure_table, error, getpid());
}

/*
 * Renames a new segment so that viewers find it, and counts it in the table of failures. Without a
 * launcher, forked children report to this segment's header from now on.
 */
static bool publish_segment(int dir_fd, const char *unfinished, const char *name)
{
    if (failure_table)
        failure_table->file_counts.begun++;
    if (renameat(dir_fd, unfinished, dir_fd, name) != 0)
        return false;
    if (failure_table)
        failure_table->file_counts.made++;
    if (!table_is_launchers)
        map_table(dir_fd, name, offsetof(struct seg_header, failures));
    return true;
}

static void limit_capacity(uint64_t bytes, enum warning cause)
{
    bytes -= bytes % (size_t)getpagesize();
    if (bytes < collector_state->capacity_bytes) {
        collector_state->capacity_bytes = bytes;
        collector_state->capacity_cause = cause;
    }
}

/* Chooses the file's capacity, locks the file, and maps its first `size` bytes. */
static bool lock_and_map(int fd, size_t size)
{
    collector_state->capacity_bytes = SIZE_MAX;
    limit_capacity(SEG_MAX_BYTES, WARNING_MEMORY_LIMIT);
    limit_capacity(settings.memory_bytes, settings.memory_cause);
    /* Past this limit, ftruncate would kill the target. */
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0)
        limit_capacity(file_size.rlim_cur, WARNING_RESOURCE_LIMIT);
    struct statfs system;
    if (fstatfs(fd, &system) == 0 && system.f_blocks)
        limit_capacity(system.f_blocks / 2 * (uint64_t)system.f_bsize, WARNING_NO_SPACE);

    if (collector_state->capacity_bytes < size) {
        errno = collector_state->capacity_cause == WARNING_NO_SPACE ? ENOSPC : EFBIG;
        return false;
    }
    return flock(fd, LOCK_EX | LOCK_NB) == 0 &&
           ftruncate(fd, (off_t)collector_state->capacity_bytes) == 0 &&
           memory_map_segment(fd, size);
}

/* Records the ancestors now, because they may be gone before a viewer can ask for them. */
static void list_ancestors(struct seg_identity *identity)
{
    identity->parent_id = last_id;
    identity->ancestors[0] = last_pid;
    pid_t pid = settings.launcher || last_pid ? 0 : identity->ppid;
    for (int i = 1; pid > 1 && i < SEG_ANCESTORS; i++) {
        char path[32], status[256];
        snprintf(path, sizeof path, "/proc/%d/status", pid);
        seg_read_file(path, status, sizeof status);
        const char *const field = strstr(status, "\nPPid:");
        pid = field ? (pid_t)strtol(field + strlen("\nPPid:"), NULL, 10) : 0;
        identity->ancestors[i] = pid;
    }
}

static void describe_process(struct seg_identity *identity)
{
    const struct clock_pair now = clock_pair_read();

    memcpy(identity->magic, SEG_MAGIC, sizeof SEG_MAGIC);
    identity->version = SEG_VERSION;
    identity->clock = settings.clock;
    identity->id = collector_state->id;
    identity->reads_cpu = settings.reads_cpu;
    identity->launcher = settings.launcher;
    identity->pid_namespace = seg_pid_namespace();
    identity->pid = getpid();
    identity->ppid = getppid();
    list_ancestors(identity);
    identity->start_ticks = settings.clock == SEG_CLOCK_TSC ? now.tsc : (uint64_t)now.monotonic_ns;
    identity->start_monotonic_ns = now.monotonic_ns;
    identity->start_wall_ns = clock_read_ns(CLOCK_REALTIME);
    identity->start_boot_ns = clock_read_ns(CLOCK_BOOTTIME);
    identity->start_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    identity->offsets = clock_offsets_read();
    identity->argv_bytes =
        (uint32_t)seg_read_file("/proc/self/cmdline", identity->argv, sizeof identity->argv);
    seg_boot_id(identity->boot_id, sizeof identity->boot_id);
    seg_read_file("/proc/self/comm", identity->name, sizeof identity->name);
    identity->name[strcspn(identity->name, "\n")] = '\0';

    struct utsname system;
    if (uname(&system) == 0)
        memcpy(identity->host, system.nodename, sizeof system.nodename);
    memcpy(identity->label, settings.label, sizeof identity->label);
    memcpy(identity->domains, settings.domains, sizeof identity->domains - 1);
    memcpy(identity->bad_settings, settings.bad_names, sizeof identity->bad_settings);
}

static bool create_in(int dir_fd, bool in_standby)
{
    char unfinished[SEG_NAME_BYTES], name[SEG_NAME_BYTES];
    collector_state->id = seg_random_id();
    seg_file_name(unfinished, SEG_FILE_UNFINISHED, collector_state->id);
    seg_file_name(name, SEG_FILE_SEGMENT, collector_state->id);

    const int fd = openat(dir_fd, unfinished, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    const size_t size = FIRST_BYTES > getpagesize() ? FIRST_BYTES : (size_t)getpagesize();
    const bool is_mapped = lock_and_map(fd, size);
    close(fd);

    if (is_mapped) {
        describe_process(&collector_state->header->identity);
        if (in_standby)
            standby_start(&collector_state->standby, &collector_state->header->standby);
        if (publish_segment(dir_fd, unfinished, name)) {
            last_id = collector_state->id;
            last_pid = getpid();
            debug_print("publishing to %s/%s", settings.dir, name);
            return true;
        }
    }
    const int cause = errno;
    collector_state->standby.shared = NULL;
    unlinkat(dir_fd, unfinished, 0);
    errno = cause;
    return false;
}

static int open_dir(void)
{
    /* Sweeping needs the directory open for reading, but making a file does not. */
    const int fd = open(settings.dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 ? fd : open(settings.dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

bool segment_file_create(bool in_standby)
{
    const int dir_fd = open_dir();
    /*
     * Removes the files of dead processes, unless a launcher does that. One file fewer than the
     * limit is kept, because ours may be left behind too.
     */
    if (dir_fd >= 0 && !seg_launcher_is_held(dir_fd, settings.launcher))
        seg_sweep(dir_fd, &(struct seg_sweep){.keep_files = SEG_LEFTOVER_FILES - 1,
                                              .max_files = in_standby ? SWEEP_FILES_IN_STANDBY
                                                                      : SWEEP_FILES});

    const bool created = dir_fd >= 0 && create_in(dir_fd, in_standby);
    if (!created) {
        failures_report(errno);
        debug_print("cannot make a segment in %s: %m; running on without collection", settings.dir);
    }
    if (dir_fd >= 0)
        close(dir_fd);
    return created;
}

void segment_file_remove(void)
{
    const int dir_fd = open_dir();
    if (dir_fd < 0)
        return;

    char name[SEG_NAME_BYTES];
    seg_file_name(name, SEG_FILE_SEGMENT, collector_state->id);
    if (!seg_launcher_is_held(dir_fd, settings.launcher) &&
        !(retention_applies(dir_fd, name) && retention_has_room(dir_fd, false)))
        unlinkat(dir_fd, name, 0);
    close(dir_fd);
}
