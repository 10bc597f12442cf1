#include "collector/base/pages.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * Has the kernel write to each page, so that a full file system is an error here and not a SIGBUS
 * later. Asking for the signal mask does that on every kernel, and in every sandbox.
 */
bool pages_reserve(char *base, size_t size)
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

char *pages_map_after(char *end, size_t size)
{
    /* An old size of zero maps the same file again, with no descriptor and no permission check. */
    const size_t page = (size_t)getpagesize();
    char *const again = mremap(end - page, 0, page + size, MREMAP_MAYMOVE);
    if (again == MAP_FAILED)
        return NULL;

    munmap(again, page);
    munlock(again + page, size);
    if (pages_reserve(again + page, size))
        return again + page;
    munmap(again + page, size);
    return NULL;
}
