#include "segment/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ID_DIGITS = 16 };

static const char *const suffixes[] = {
    [SEG_FILE_SEGMENT] = ".seg", [SEG_FILE_UNFINISHED] = ".new", [SEG_FILE_LAUNCHER] = ".launcher"};

void seg_file_name(char name[SEG_NAME_BYTES], enum seg_file_type type, uint64_t id)
{
    snprintf(name, SEG_NAME_BYTES, SEG_PREFIX "%016" PRIx64 "%s", id, suffixes[type]);
}

enum seg_file_type seg_file_type(const char *name)
{
    const size_t prefix = strlen(SEG_PREFIX);
    if (strncmp(name, SEG_PREFIX, prefix) != 0 ||
        strspn(name + prefix, "0123456789abcdef") != ID_DIGITS)
        return SEG_FILE_FOREIGN;

    enum seg_file_type type = SEG_FILE_SEGMENT;
    while (type < SEG_FILE_FOREIGN && strcmp(name + prefix + ID_DIGITS, suffixes[type]) != 0)
        type++;
    return type;
}

uint64_t seg_random_id(void)
{
    /* The kernel has no entropy to give early in boot, and the target must not wait for it. */
    uint64_t id = 0;
    struct timespec now;
    if (getrandom(&id, sizeof id, GRND_NONBLOCK) != sizeof id &&
        clock_gettime(CLOCK_REALTIME, &now) == 0)
        id = ((uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec) ^ (uint64_t)getpid() << 40;
    return id ? id : 1;
}

int seg_file_open(int dir_fd, const char *name)
{
    /* Merely opening a device can act on it. */
    struct stat status;
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISLNK(status.st_mode) ? ELOOP : EMEDIUMTYPE;
        return -1;
    }
    return openat(dir_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

unsigned seg_visit_files(int dir_fd, unsigned limit, void (*visit)(void *context, const char *name),
                         void *context)
{
    /* getdents64, because opendir would call the target's allocator. */
    _Alignas(struct dirent64) char entries[1024];
    const int fd = openat(dir_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    unsigned count = 0;
    for (ssize_t size;
         count < limit && (size = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size && count < limit;) {
            const struct dirent64 *const entry = (const void *)(entries + at);
            at += entry->d_reclen;
            if (seg_file_type(entry->d_name) == SEG_FILE_FOREIGN)
                continue;
            count++;
            if (visit)
                visit(context, entry->d_name);
        }
    }
    close(fd);
    return count;
}

bool seg_file_is_held(int fd)
{
    if (flock(fd, LOCK_SH | LOCK_NB) != 0)
        return true;
    flock(fd, LOCK_UN);
    return false;
}

bool seg_launcher_is_held(int dir_fd, uint64_t launcher)
{
    char name[SEG_NAME_BYTES];
    seg_file_name(name, SEG_FILE_LAUNCHER, launcher);
    const int fd = launcher ? seg_file_open(dir_fd, name) : -1;
    if (fd < 0)
        return false;
    const bool held = seg_file_is_held(fd);
    close(fd);
    return held;
}

size_t seg_read_file(const char *path, char *buffer, size_t size)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t got = fd < 0 ? 0 : read(fd, buffer, size - 1);
    if (fd >= 0)
        close(fd);
    const size_t length = got > 0 ? (size_t)got : 0;
    buffer[length] = '\0';
    return length;
}

uint64_t seg_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

void seg_boot_id(char *buffer, size_t size)
{
    seg_read_file("/proc/sys/kernel/random/boot_id", buffer, size);
}
