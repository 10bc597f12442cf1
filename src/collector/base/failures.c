#include "collector/base/failures.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/base/variables.h"
#include "segment/files.h"

/* The first page of the file that holds the table. */
static char *page;
static struct seg_failures *table;
static bool is_launchers;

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
        status.st_size >= (off_t)(offset + sizeof *table))
        mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (mapped == MAP_FAILED)
        return false;

    madvise(mapped, size, MADV_DONTDUMP);
    munlock(mapped, size);
    if (page)
        munmap(page, size);
    page = mapped;
    table = (void *)(mapped + offset);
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
    is_launchers = map_table(dir_fd, name, 0);
    close(dir_fd);
}

void failures_report(int error)
{
    if (table)
        seg_failures_add(table, error, getpid());
}

bool failures_publish_segment(int dir_fd, const char *unfinished, const char *name)
{
    if (table)
        table->census.begun++;
    if (renameat(dir_fd, unfinished, dir_fd, name) != 0)
        return false;
    if (table)
        table->census.made++;
    if (!is_launchers)
        map_table(dir_fd, name, offsetof(struct seg_header, failures));
    return true;
}
