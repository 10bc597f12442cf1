#include "reader/launcher_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "segment/files.h"
#include "util/alloc.h"

bool claim_make(struct claim *claim, const char *dir)
{
    static const struct seg_failures none;
    char name[SEG_NAME_BYTES];
    *claim = (struct claim){.id = seg_random_id()};
    seg_file_name(name, SEG_FILE_LAUNCHER, claim->id);
    char *const path = xprintf("%s/%s", dir, name);
    claim->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (claim->fd < 0) {
        free(path);
        return false;
    }
    claim->path = path;

    /*
     * All may read it, since a descendant may have dropped its privileges when it looks. The table
     * is really written, so that it has its page before the directory fills up.
     */
    errno = ENOSPC;
    return fchmod(claim->fd, 0644) == 0 && flock(claim->fd, LOCK_EX) == 0 &&
           write(claim->fd, &none, sizeof none) == sizeof none;
}

void claim_read_failures(const struct claim *claim, struct seg_failures *failures)
{
    if (pread(claim->fd, failures, sizeof *failures, 0) != sizeof *failures)
        *failures = (struct seg_failures){0};
}

/* Every layout has had the launcher's id among its first words, and the id is random. */
bool claim_is_named_in(const struct claim *claim, int dir_fd, const char *name)
{
    uint64_t words[8];
    const int fd = seg_file_open(dir_fd, name);
    if (fd < 0)
        return false;
    const bool is_named = read(fd, words, sizeof words) == sizeof words &&
                          memmem(words, sizeof words, &claim->id, sizeof claim->id);
    close(fd);
    return is_named;
}

void claim_release(struct claim *claim)
{
    if (claim->path) {
        unlink(claim->path);
        flock(claim->fd, LOCK_UN);
    }
    free(claim->path);
    claim->path = NULL;
}

void claim_close(struct claim *claim)
{
    claim_release(claim);
    if (claim->fd >= 0)
        close(claim->fd);
}
