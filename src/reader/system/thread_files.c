#include "reader/system/thread_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/map.h"
#include "util/units.h"
#include "util/vec.h"

/* Below the usual limit, descriptors are needed for other things. The kernel keeps a page for each.
 */
enum { USUAL_LIMIT = 1024, MAX_OPEN = 4096 };

struct open_file {
    int fd;
    bool was_read;
};

static struct map open_files; /* by process, thread and file */

static bool has_room(void)
{
    static struct rlimit limit;
    if (!limit.rlim_cur)
        getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur >= USUAL_LIMIT &&
           map_count(&open_files) < MIN(limit.rlim_cur / 4, MAX_OPEN);
}

static int read_line(int fd, char *line, size_t size)
{
    const ssize_t length = fd < 0 ? -1 : pread(fd, line, size - 1, 0);
    line[MAX(length, 0)] = '\0';
    return length < 0 ? errno : 0;
}

static void close_file(struct open_file *file)
{
    close(file->fd);
    map_remove(&open_files, file);
}

int thread_files_read(pid_t pid, pid_t tid, enum thread_file file, char *line, size_t size)
{
    static const char *const names[] = {"stat", "schedstat", "syscall"};
    const int key[] = {pid, tid, (int)file};
    struct open_file *const known = MAP_FIND(struct open_file, &open_files, key);
    if (known && read_line(known->fd, line, size) == 0) {
        known->was_read = true;
        return 0;
    }
    /* A descriptor stays with the thread that has ended, and its id may be another's by now. */
    if (known)
        close_file(known);

    const struct word path = format_word("/proc/%d/task/%d/%s", pid, tid, names[file]);
    const int fd = open(path.text, O_RDONLY | O_CLOEXEC);
    const int error = read_line(fd, line, size);
    if (!error && has_room())
        *MAP_GET(struct open_file, &open_files, key) = (struct open_file){fd, true};
    else if (fd >= 0)
        close(fd);
    return error;
}

void thread_files_close_unused(void)
{
    for (struct open_file *file = map_first(&open_files), *next; file; file = next) {
        next = map_next(file);
        if (file->was_read)
            file->was_read = false;
        else
            close_file(file);
    }
}
