#include "reader/system/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "segment/files.h"
#include "segment/ticks.h"
#include "util/map.h"
#include "util/proc_maps.h"
#include "util/text.h"
#include "util/units.h"

enum {
    FIELD_PPID = 4,
    FIELD_MINOR_FAULTS = 10,
    FIELD_MAJOR_FAULTS = 12,
    FIELD_USER = 14,
    FIELD_SYSTEM = 15,
    FIELD_THREADS = 20,
    FIELD_START = 22,
    FIELD_EXIT_SIGNAL = 38,
    FIELD_CPU = 39,
    READ_BYTES = 4096,
    MAX_CHILDREN = 64,
};

int procfs_read_line(pid_t pid, pid_t tid, const char *name, char *line, size_t size)
{
    errno = 0;
    const struct short_text path = format_short("/proc/%d/task/%d/%s", pid, tid, name);
    return seg_read_file(path.text, line, size) ? 0 : errno;
}

struct schedstat procfs_schedstat(pid_t pid, pid_t tid)
{
    char line[128];
    struct schedstat stat;
    procfs_read_line(pid, tid, "schedstat", line, sizeof line);
    return schedstat_parse(line, &stat) ? stat : (struct schedstat){0};
}

bool procfs_stat(pid_t pid, pid_t tid, struct proc_stat *status)
{
    char line[1024];
    procfs_read_line(pid, tid ? tid : pid, "stat", line, sizeof line);

    /* The name may itself hold brackets and spaces. */
    const char *const name = strchr(line, '(');
    char *rest = strrchr(line, ')');
    if (!name || !rest || strlen(rest) < strlen(") S"))
        return false;
    snprintf(status->name, sizeof status->name, "%.*s", (int)(rest - name - 1), name + 1);
    status->state = rest[2];
    rest += strlen(") S");

    int64_t fields[FIELD_CPU + 1];
    for (int field = FIELD_PPID; field <= FIELD_CPU; field++)
        fields[field] = strtoll(rest, &rest, 10);
    const int64_t tick_ns = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
    status->cpu = (int)fields[FIELD_CPU];
    status->exit_signal = (int)fields[FIELD_EXIT_SIGNAL];
    status->ppid = (pid_t)fields[FIELD_PPID];
    status->thread_count = (int)fields[FIELD_THREADS];
    status->cpu_ns = (fields[FIELD_USER] + fields[FIELD_SYSTEM]) * tick_ns;
    status->page_faults = (uint64_t)(fields[FIELD_MINOR_FAULTS] + fields[FIELD_MAJOR_FAULTS]);
    status->start_boot_ns = fields[FIELD_START] * tick_ns;
    return true;
}

bytes procfs_read(pid_t pid, const char *name)
{
    bytes text = {0};
    const int fd = open(format_short("/proc/%d/%s", pid, name).text, O_RDONLY | O_CLOEXEC);
    const int error = errno;
    for (ssize_t got = 1; got > 0; text.count += got > 0 ? (size_t)got : 0) {
        vec_reserve(&text, text.count + READ_BYTES + 1);
        got = fd < 0 ? 0 : read(fd, text.items + text.count, READ_BYTES);
    }
    text.items[text.count] = '\0';
    if (fd >= 0)
        close(fd);
    errno = fd < 0 ? error : 0;
    return text;
}

bool procfs_has_memory(pid_t pid, pid_t tid)
{
    char sizes[8];
    procfs_read_line(pid, tid, "statm", sizes, sizeof sizes);
    return *sizes && *sizes != '0';
}

strings procfs_split_arguments(const char *text, size_t size)
{
    /*
     * A process that sets its title fills the rest of its arguments with zeros. A single empty
     * argument at the end is more likely a real one.
     */
    size_t end = size;
    while (end && !text[end - 1])
        end--;
    size = size - end > 2 ? end : size;

    strings arguments = {0};
    for (size_t at = 0; at < size; at += strnlen(text + at, size - at) + 1)
        vec_push(&arguments, text_repair(text + at, size - at));
    return arguments;
}

strings procfs_arguments(pid_t pid)
{
    char text[2048];
    const size_t size =
        seg_read_file(format_short("/proc/%d/cmdline", pid).text, text, sizeof text);
    return procfs_split_arguments(text, size);
}

pid_t procfs_newest_id(void)
{
    /* This runs at every tick, and opening the file costs several times more than reading it. */
    static int fd = -1;
    if (fd < 0)
        fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    char line[128] = "";
    if (pread(fd, line, sizeof line - 1, 0) < 0)
        return 0;
    const char *const last = strrchr(line, ' ');
    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

static pids list_ids(const char *folder)
{
    pids list = {0};
    DIR *const dir = opendir(folder);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        const pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);
        if (number > 0)
            vec_push(&list, number);
    }
    if (dir)
        closedir(dir);
    return list;
}

pids procfs_process_ids(void)
{
    return list_ids("/proc");
}

pids procfs_thread_ids(pid_t pid)
{
    return list_ids(format_short("/proc/%d/task", pid).text);
}

static void add_children(pids *children, pid_t pid, pid_t tid)
{
    bytes text = procfs_read(pid, format_short("task/%d/children", tid).text);
    char *at = text.items;
    for (long child; children->count < MAX_CHILDREN && (child = strtol(at, &at, 10)) > 0;)
        vec_push(children, (pid_t)child);
    vec_free(&text);
}

pids procfs_children(pid_t pid, pid_t tid)
{
    pids children = {0}, threads = tid ? (pids){0} : procfs_thread_ids(pid);
    if (tid)
        add_children(&children, pid, tid);
    for (size_t i = 0; i < MIN(threads.count, MAX_CHILDREN); i++)
        add_children(&children, pid, threads.items[i]);
    vec_free(&threads);
    return children;
}

bool procfs_is_same_program(pid_t a, pid_t b)
{
    struct stat x, y;
    return stat(format_short("/proc/%d/exe", a).text, &x) == 0 &&
           stat(format_short("/proc/%d/exe", b).text, &y) == 0 && x.st_ino == y.st_ino &&
           x.st_dev == y.st_dev;
}

pid_t procfs_inner_id(pid_t pid, pid_t tid)
{
    bytes status = procfs_read(pid, format_short("task/%d/status", tid).text);
    char *at = strstr(status.items, "\nNSpid:");
    pid_t inner = 0;
    for (at = at ? at + strlen("\nNSpid:") : NULL; at && *at == '\t';)
        inner = (pid_t)strtol(at, &at, 10);
    vec_free(&status);
    return inner;
}

pid_t procfs_outer_tid(struct map *cache, pid_t pid, pid_t inner_tid)
{
    struct proc_stat status;
    const pid_t *found = MAP_FIND(pid_t, cache, inner_tid);
    if (found && procfs_stat(pid, *found, &status))
        return *found;

    map_free(cache);
    pids tids = procfs_thread_ids(pid);
    VEC_EACH (tid, &tids) {
        const pid_t inner = procfs_inner_id(pid, *tid);
        if (inner)
            *MAP_GET(pid_t, cache, inner) = *tid;
    }
    vec_free(&tids);
    found = MAP_FIND(pid_t, cache, inner_tid);
    return found ? *found : 0;
}

pid_t procfs_lock_holder(const struct stat *file)
{
    /* "1: FLOCK  ADVISORY  WRITE 4211 00:1a:77 0 EOF" */
    const struct short_text file_id = format_short(" %02x:%02x:%ju ", major(file->st_dev),
                                                   minor(file->st_dev), (uintmax_t)file->st_ino);
    FILE *const locks = fopen("/proc/locks", "re");
    pid_t holder = 0;
    for (char line[256]; locks && !holder && fgets(line, sizeof line, locks);) {
        const char *const mode = strstr(line, " WRITE ");
        if (mode && strstr(line, file_id.text) && !strstr(line, "->"))
            holder = (pid_t)strtol(mode + strlen(" WRITE "), NULL, 10);
    }
    if (locks)
        fclose(locks);
    return MAX(holder, 0);
}

strings procfs_mapped_files(pid_t pid)
{
    strings files = {0};
    FILE *const maps = fopen(format_short("/proc/%d/maps", pid).text, "re");
    if (!maps)
        return files;

    uint64_t last_inode = 0;
    for (struct maps_entry entry = {0}; maps_next(maps, &entry); last_inode = entry.inode)
        if (entry.path[0] == '/' && (entry.inode != last_inode || !entry.offset))
            vec_push(&files, xprintf("%s%s", entry.path, entry.is_deleted ? " (deleted)" : ""));
    fclose(maps);
    errno = 0;
    return files;
}

enum procfs_answer procfs_has_mapped(pid_t pid, const char *name)
{
    strings files = procfs_mapped_files(pid);
    const int error = errno;
    enum procfs_answer answer = ANSWER_NO;
    VEC_EACH (path, &files)
        answer = strstr(*path, basename(name)) ? ANSWER_YES : answer;
    if (!files.count && error != ENOENT && error != ESRCH) {
        /* The list is empty for a zombie, but also when only the main thread has ended. */
        pids threads = procfs_thread_ids(pid);
        answer = error || threads.count > 1 ? ANSWER_UNKNOWN : ANSWER_NO;
        vec_free(&threads);
    }
    strings_free(&files);
    return answer;
}

process_list procfs_processes(const struct map *skipped)
{
    process_list list = {0};
    DIR *const dir = opendir("/proc");
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        struct listed_process process = {(pid_t)strtol(entry->d_name, NULL, 10),
                                         .inode = entry->d_ino};
        if (process.pid > 0 && !(skipped && MAP_FIND(void, skipped, process.inode)) &&
            procfs_stat(process.pid, 0, &process.status))
            vec_push(&list, process);
    }
    if (dir)
        closedir(dir);
    return list;
}

int64_t procfs_cpu_ns(pid_t pid)
{
    clockid_t clock;
    const int64_t cpu_ns = clock_getcpuclockid(pid, &clock) == 0 ? clock_read_ns(clock) : 0;
    return cpu_ns ? cpu_ns : -1;
}

void procfs_update_memory(pid_t pid, struct proc_memory *memory)
{
    /* In pages: the whole address space, what is resident, and how much of that is in files. */
    char line[256], *rest;
    procfs_read_line(pid, pid, "statm", line, sizeof line);
    strtoull(line, &rest, 10);
    const uint64_t resident = strtoull(rest, &rest, 10), in_files = strtoull(rest, NULL, 10);
    const uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    if (resident)
        *memory = (struct proc_memory){resident * page_bytes,
                                       (resident - MIN(in_files, resident)) * page_bytes};
}
