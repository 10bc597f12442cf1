#include "collector/base/pages.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * Has the kernel write to each page, so that a full file system is an error here and not a SIGBUS
 * later. Asking for the signal mask does that on every kernel, and in every sandbox.
 */
static bool reserve(char *base, size_t size)
{
    for (size_t at = 0; at < size; at += (size_t)getpagesize()) {
        if (syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, base + at, sizeof(uint64_t)) != 0) {
            errno = ENOSPC;
            return false;
        }
        memset(base + at, 0, sizeof(uint64_t));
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
