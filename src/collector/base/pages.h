/*
 * Maps the segment's file in chunks, because one large sparse mapping hurts targets under RLIMIT_AS
 * or mlockall, and swells core dumps. Pages are reserved, so touching one never raises SIGBUS.
 *
 * Each mapping is followed by one spare page, which is the file's next page. Growing that page with
 * mremap gives the next chunk with no descriptor and no permission check, so it works after chroot
 * and setuid. An old size of zero would need no spare, but Valgrind and qemu-user refuse that.
 */
#pragma once

#include <stddef.h>

/* Both return null and set errno on failure. ENOSPC means that the file system is full. */

/* Maps the first `size` bytes. A forked child does not inherit them, nor those that follow. */
char *pages_map_first(int fd, size_t size);

/* Maps the `size` bytes after the last mapping, which ends at `end`. Do not retry a failure. */
char *pages_map_after(char *end, size_t size);
