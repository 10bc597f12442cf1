#include "reader/busiest.h"

#include <unistd.h>

#include "model/data/update.h"
#include "reader/system/procfs.h"
#include "symbols/code_maps.h"
#include "util/text.h"

enum { MAX_LISTED = 100 };

static bool is_users(pid_t pid)
{
    struct stat status;
    return geteuid() == 0 || (stat(format_short("/proc/%d/stat", pid).text, &status) == 0 &&
                              status.st_uid == geteuid());
}

static void free_from(busy_processes *list, size_t first)
{
    for (; list->count > first; list->count--) {
        free(vec_last(list)->name);
        free(vec_last(list)->command);
    }
}

static char *command_of(pid_t pid)
{
    struct identity identity = {.argv = procfs_arguments(process_live_thread(pid))};
    char *const command = identity_command(&identity);
    identity_free(&identity);
    return command;
}

void busiest_refresh(struct busiest *busiest)
{
    struct busiest fresh = {.boot_ns = clock_read_ns(CLOCK_BOOTTIME)};
    process_list all = procfs_processes(NULL);
    VEC_EACH (process, &all) {
        struct proc_memory memory = {0};
        if (process->pid != getpid() && is_users(process->pid))
            procfs_update_memory(process_live_thread(process->pid), &memory);
        /* Zombies and the kernel's own threads have no memory either. */
        if (!memory.rss_bytes)
            continue;

        const int64_t cpu_ns = procfs_cpu_ns(process->pid);
        const int64_t *const before_ns = MAP_FIND(int64_t, &busiest->cpu_ns, process->inode);
        const int64_t used_ns = cpu_ns - (before_ns ? *before_ns : 0);
        const int64_t passed_ns =
            fresh.boot_ns - (before_ns ? busiest->boot_ns : process->status.start_boot_ns);
        *MAP_GET(int64_t, &fresh.cpu_ns, process->inode) = cpu_ns;
        vec_push(&fresh.list,
                 (struct busy_process){process->pid, process->status.thread_count,
                                       (double)MAX(used_ns, 0) / (double)MAX(passed_ns, 1),
                                       memory.rss_bytes,
                                       .name = text_repair(process->status.name, SIZE_MAX)});
    }
    vec_free(&all);

    vec_sort_by(process, &fresh.list, DESCENDING(process->cpu_share), DESCENDING(process->pid));
    free_from(&fresh.list, MAX_LISTED);
    VEC_EACH (process, &fresh.list)
        process->command = command_of(process->pid);
    busiest_free(busiest);
    *busiest = fresh;
}

void busiest_free(struct busiest *busiest)
{
    free_from(&busiest->list, 0);
    vec_free(&busiest->list);
    map_free(&busiest->cpu_ns);
}
