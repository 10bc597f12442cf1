#include "reader/launcher_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "segment/files.h"
#include "util/alloc.h"

bool launcher_file_create(struct launcher_file *file, const char *dir)
{
    static const struct seg_failures none;
    char name[SEG_NAME_BYTES];
    *file = (struct launcher_file){.id = seg_random_id()};
    seg_file_name(name, SEG_FILE_LAUNCHER, file->id);
    file->path = xprintf("%s/%s", dir, name);
    file->fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file->fd < 0)
        return false;

    /*
     * All may read it, since a descendant may have dropped its privileges by then. The table is
     * written now, so that it has its page before the directory fills up. A short write sets no
     * errno.
     */
    errno = ENOSPC;
    return fchmod(file->fd, 0644) == 0 && flock(file->fd, LOCK_EX) == 0 &&
           write(file->fd, &none, sizeof none) == sizeof none;
}

void launcher_file_read_failures(const struct launcher_file *file, struct seg_failures *failures)
{
    if (pread(file->fd, failures, sizeof *failures, 0) != sizeof *failures)
        *failures = (struct seg_failures){0};
}

/* Every version of the segment has the launcher's random id among its first words. */
bool launcher_file_is_named_in(const struct launcher_file *file, int dir_fd, const char *name)
{
    uint64_t words[8];
    const int fd = seg_file_open(dir_fd, name);
    if (fd < 0)
        return false;
    const bool is_named = read(fd, words, sizeof words) == sizeof words &&
                          memmem(words, sizeof words, &file->id, sizeof file->id);
    close(fd);
    return is_named;
}

void launcher_file_release(struct launcher_file *file)
{
    if (file->path && file->fd >= 0) {
        unlink(file->path);
        flock(file->fd, LOCK_UN);
    }
    free(file->path);
    file->path = NULL;
}

void launcher_file_close(struct launcher_file *file)
{
    launcher_file_release(file);
    if (file->fd >= 0)
        close(file->fd);
}
