#include "segment/retention.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "segment/files.h"

enum { OWNER_BITS = 20, ID_BITS = 42, MAX_SEGMENTS = 4096 };

#define AMPLE_FREE_BYTES (UINT64_C(4) << 30)

static off_t first_byte_of(uid_t owner)
{
    return (off_t)(owner % (1U << OWNER_BITS)) << ID_BITS;
}

static off_t byte_of(const char *name, uid_t owner)
{
    const uint64_t id = strtoull(name + strlen(SEG_PREFIX), NULL, 16);
    return first_byte_of(owner) + (off_t)(id % (UINT64_C(1) << ID_BITS));
}

/* A length of zero means all that follows. */
static void set_lock(int dir_fd, short type, off_t start, off_t length)
{
    fcntl(dir_fd, F_OFD_SETLK, &(struct flock){.l_type = type, .l_start = start, .l_len = length});
}

void retention_begin(int dir_fd, bool for_all_users)
{
    if (for_all_users)
        set_lock(dir_fd, F_RDLCK, 0, 0);
    else
        set_lock(dir_fd, F_RDLCK, first_byte_of(geteuid()), (off_t)1 << ID_BITS);
}

void retention_end(int dir_fd)
{
    set_lock(dir_fd, F_UNLCK, 0, 0);
}

void retention_set(int dir_fd, const char *name, uid_t owner, bool is_retained)
{
    set_lock(dir_fd, is_retained ? F_RDLCK : F_UNLCK, byte_of(name, owner), 1);
}

bool retention_applies(int dir_fd, const char *name)
{
    struct stat status;
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte_of(name, status.st_uid), .l_len = 1};
    return fcntl(dir_fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool retention_has_room(int dir_fd, bool with_margin)
{
    const unsigned eighths = with_margin ? 7 : 8;
    struct statfs system;
    if (fstatfs(dir_fd, &system) != 0)
        return false;
    const uint64_t free_bytes = system.f_bavail * (uint64_t)system.f_bsize / 8 * eighths;
    const uint64_t half_bytes = system.f_blocks / 2 * (uint64_t)system.f_bsize;
    const unsigned limit = MAX_SEGMENTS / 8 * eighths;
    return (free_bytes >= half_bytes || free_bytes >= AMPLE_FREE_BYTES) &&
           seg_visit_files(dir_fd, limit, NULL, NULL) < limit;
}
