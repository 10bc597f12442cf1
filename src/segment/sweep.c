/* Removes segments that dead processes left. Files are read with pread and never trusted. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "segment/files.h"
#include "segment/layout.h"
#include "segment/retention.h"
#include "segment/ticks.h"

/* A file is created just before it is locked, so a new one is spared even if it is unlocked. */
enum { UNLOCKED_GRACE_SECONDS = 60 };

/* Programs need the same file system for their own shared memory, and Docker gives it 64 MB. */
enum { MAX_LEFTOVER_BYTES = 256 << 20, FILE_SYSTEM_DIVISOR = 8 };

struct leftover {
    char name[SEG_NAME_BYTES];
    uint64_t bytes;
    int64_t start_wall_ns;
    bool has_open_tasks;
};

struct sweeper {
    const struct seg_sweep *sweep;
    int dir_fd;
    unsigned count;
    uint64_t bytes, max_bytes;
    struct leftover leftovers[SEG_LEFTOVER_FILES + 1];
};

/* Gives zero for whatever lies outside the file. */
static uint64_t read_number(int fd, uint64_t offset, size_t size)
{
    uint32_t narrow = 0;
    uint64_t wide = 0;
    void *const into = size == sizeof narrow ? (void *)&narrow : (void *)&wide;
    return pread(fd, into, size, (off_t)offset) == (ssize_t)size ? wide | narrow : 0;
}

#define READ_FIELD(fd, at, type, field) \
    read_number(fd, (at) + offsetof(type, field), sizeof(((type *)0)->field))

static bool stack_has_counted_task(int fd, uint64_t stack)
{
    for (unsigned depth = 0; stack && depth < LIMIT_DEPTH; depth++) {
        const uint64_t what =
            READ_FIELD(fd, stack + depth * sizeof(struct seg_open), struct seg_open, what);
        if (!(what & SEG_OPEN_UNCOUNTED))
            return what != 0;
    }
    return false;
}

static bool has_open_async_tasks(int fd)
{
    uint64_t offset = READ_FIELD(fd, 0, struct seg_header, async_blocks);
    for (unsigned seen = 0; offset && seen < 2 * LIMIT_OVERLAPPED; seen += SEG_ASYNC_BLOCK) {
        struct seg_async_block block;
        if (pread(fd, &block, sizeof block, (off_t)offset) != (ssize_t)sizeof block)
            return false;
        for (int i = 0; i < SEG_ASYNC_BLOCK; i++)
            if (seg_load_relaxed(block.entries[i].what))
                return true;
        offset = block.next;
    }
    return false;
}

static bool has_open_nested_tasks(int fd)
{
    uint64_t slot = READ_FIELD(fd, 0, struct seg_header, slots);
    for (unsigned seen = 0; slot && seen < LIMIT_THREADS; seen++) {
        if (stack_has_counted_task(fd, seg_untag(READ_FIELD(fd, slot, struct seg_slot, stack))))
            return true;
        slot = READ_FIELD(fd, slot, struct seg_slot, next);
    }
    return false;
}

static void remove_file(const struct sweeper *sweeper, const char *name, uint64_t bytes)
{
    if (sweeper->sweep->remove)
        sweeper->sweep->remove(sweeper->dir_fd, name, bytes, sweeper->sweep->context);
    else
        unlinkat(sweeper->dir_fd, name, 0);
}

static bool is_less_useful(const struct leftover *a, const struct leftover *b)
{
    if (a->has_open_tasks != b->has_open_tasks)
        return b->has_open_tasks;
    return a->start_wall_ns < b->start_wall_ns;
}

static void keep_within_limits(struct sweeper *sweeper, const struct leftover *leftover)
{
    if (leftover->bytes > sweeper->max_bytes) {
        remove_file(sweeper, leftover->name, leftover->bytes);
        return;
    }
    sweeper->leftovers[sweeper->count++] = *leftover;
    sweeper->bytes += leftover->bytes;

    while (sweeper->count > sweeper->sweep->keep_files || sweeper->bytes > sweeper->max_bytes) {
        struct leftover *victim = sweeper->leftovers;
        for (unsigned i = 1; i < sweeper->count; i++)
            if (is_less_useful(&sweeper->leftovers[i], victim))
                victim = &sweeper->leftovers[i];
        remove_file(sweeper, victim->name, victim->bytes);
        sweeper->bytes -= victim->bytes;
        *victim = sweeper->leftovers[--sweeper->count];
    }
}

static void sweep_segment(struct sweeper *sweeper, const char *name, int fd,
                          const struct stat *status, bool is_ours)
{
    struct leftover leftover = {.bytes = (uint64_t)status->st_blocks * 512,
                                .start_wall_ns = status->st_mtime * NS_PER_SECOND};
    const bool has_our_version = READ_FIELD(fd, 0, struct seg_identity, version) == SEG_VERSION;
    /* A process that exits leaves its file only because a viewer had yet to read it. */
    const bool has_exited = has_our_version && READ_FIELD(fd, 0, struct seg_header, exit_ticks);
    if (!has_exited && (!is_ours || seg_file_is_held(fd)))
        return;

    if (has_our_version) {
        if (seg_launcher_is_held(sweeper->dir_fd, READ_FIELD(fd, 0, struct seg_identity, launcher)))
            return;
        const bool has_never_woken = READ_FIELD(fd, 0, struct seg_header, standby.is_enabled) &&
                                     !READ_FIELD(fd, 0, struct seg_header, standby.has_woken);
        if (has_exited || has_never_woken) {
            remove_file(sweeper, name, leftover.bytes);
            return;
        }
        leftover.start_wall_ns = (int64_t)READ_FIELD(fd, 0, struct seg_identity, start_wall_ns);
        leftover.has_open_tasks = has_open_nested_tasks(fd) || has_open_async_tasks(fd);
    }
    memcpy(leftover.name, name, strlen(name) + 1);
    keep_within_limits(sweeper, &leftover);
}

static void sweep_file(void *context, const char *name)
{
    struct sweeper *const sweeper = context;
    const bool is_segment = seg_file_type(name) == SEG_FILE_SEGMENT;
    if (is_segment && retention_applies(sweeper->dir_fd, name))
        return;
    const int fd = seg_file_open(sweeper->dir_fd, name);
    if (fd < 0)
        return;

    struct stat status;
    if (fstat(fd, &status) == 0) {
        const bool is_ours = status.st_uid == geteuid() || sweeper->sweep->any_user;
        if (is_segment)
            sweep_segment(sweeper, name, fd, &status, is_ours);
        else if (is_ours && time(NULL) - status.st_mtime > UNLOCKED_GRACE_SECONDS &&
                 !seg_file_is_held(fd))
            remove_file(sweeper, name, (uint64_t)status.st_blocks * 512);
    }
    close(fd);
}

void seg_sweep(int dir_fd, const struct seg_sweep *sweep)
{
    /* Through a descriptor of its own, the sweep also sees the caller's retention locks. */
    struct sweeper sweeper = {.sweep = sweep,
                              .dir_fd = openat(dir_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                              .max_bytes = MAX_LEFTOVER_BYTES};
    if (sweeper.dir_fd < 0)
        return;

    struct statfs system;
    if (fstatfs(dir_fd, &system) == 0 && system.f_blocks) {
        const uint64_t share = system.f_blocks / FILE_SYSTEM_DIVISOR * (uint64_t)system.f_bsize;
        sweeper.max_bytes = share < sweeper.max_bytes ? share : sweeper.max_bytes;
    }
    seg_visit_files(dir_fd, sweep->max_files, sweep_file, &sweeper);
    close(sweeper.dir_fd);
}
