#include "collector/base/pages.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * Has the kernel write to each page, so that a full file system is an error here and not a SIGBUS
 * later. This futex operation adds zero to a word. Every sandbox allows it, and emulators pass it
 * to the kernel, where they would answer simpler calls themselves.
 */
static bool reserve(char *base, size_t size)
{
    for (size_t at = 0; at < size; at += (size_t)getpagesize()) {
        if (syscall(SYS_futex, base + at, FUTEX_WAKE_OP_PRIVATE, 0, NULL, base + at,
                    FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1)) < 0) {
            errno = errno == EFAULT ? ENOSPC : errno;
            return false;
        }
    }
    return true;
}

char *pages_map_first(int fd, size_t size)
{
    const size_t with_spare = size + (size_t)getpagesize();
    char *const base = mmap(NULL, with_spare, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (base == MAP_FAILED)
        return NULL;
    madvise(base, with_spare, MADV_DONTDUMP);
    munlock(base, with_spare);
    if (madvise(base, with_spare, MADV_DONTFORK) == 0 && reserve(base, size))
        return base;
    munmap(base, with_spare);
    return NULL;
}

char *pages_map_after(char *end, size_t size)
{
    const size_t page = (size_t)getpagesize();
    /* After mlockall, the new pages would count against what the target may lock. */
    munlock(end, page);
    char *const base = mremap(end, page, size + page, MREMAP_MAYMOVE);
    if (base == MAP_FAILED)
        return NULL;
    if (reserve(base, size))
        return base;
    munmap(base, size + page);
    return NULL;
}
